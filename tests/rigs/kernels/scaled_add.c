#include "scaled_add.h"

#include <stddef.h>

enum { usualScale = 0x1234, usualBias = 0xab };

const Shape usualShape = {{2, 3, 1}, {6, 5, 4}};

int launchScaledAdd(LaunchCall launch, void *function, Shape shape, void *stream, uintptr_t y,
                    uintptr_t x, unsigned count) {
    unsigned char bias = usualBias;
    unsigned short scale = usualScale;
    void *arguments[] = {&bias, &y, &scale, &count, &x};
    return launch(function, shape.blocks[0], shape.blocks[1], shape.blocks[2], shape.threads[0],
                  shape.threads[1], shape.threads[2], 0, stream, arguments, NULL);
}

unsigned scaledAddend(unsigned x) {
    return usualScale * x + usualBias;
}

void modelScaledAdd(void *y, const void *x, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
        ((unsigned *)y)[i] += scaledAddend(((const unsigned *)x)[i]);
    }
}
