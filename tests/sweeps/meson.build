# Failure sweeps: each call that the library depends on fails in turn.
