# Seeded random programs, checked against a model.
