// What sets one build of the library apart, beside its version script.
#pragma once

namespace rig::cuda {

struct Edition {
    int version;
    bool isStub;
};

extern const Edition edition;

} // namespace rig::cuda
