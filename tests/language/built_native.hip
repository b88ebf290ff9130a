// Gives built.cu the cases of the HIP file.
#include "kernels/native.hip"

typedef void (*Function)(Tally *);

Function nativeCase(const char *label) {
#define FIND(name, ...)                                                                            \
    if (strcmp(label, #name) == 0) {                                                               \
        return case_##name;                                                                        \
    }
    NATIVE_CASES(FIND)
    return nullptr;
}
