#include "foreign_copies.h"

#include "support.h"

void checkCopiesWithEveryDevice(Buffer foreign) {
    const int devices[] = {0, 1, deviceCount() - 1};
    FOR_EACH (device, devices) {
        const Buffer ours = newBuffer(DeviceMemory, *device, foreign.bytes);
        gpuStream_t stream = newStream(*device);
        noteStep("device %d", *device);
        checkPeerCopy(ours, foreign);
        scribble(ours);
        queueCopy(foreign, ours, stream);
        OK(gpuStreamSynchronize(stream));
        CHECK_BUFFER(foreign);
    }
}
