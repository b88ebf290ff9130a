/* Handles for other processes, made and opened at home. */
#include "sweep.h"

SWEEP(handles_for_memory_and_an_event, &vendorCalls, &heapAllocations) {
    OK(gpuSetDevice(1));
    const Buffer buffer = newBuffer(DeviceMemory, 1, KiB);
    gpuIpcMemHandle_t memoryHandle;
    void *opened = NULL;
    STEP(gpuIpcGetMemHandle(&memoryHandle, buffer.at + 100));
    STEP(gpuIpcOpenMemHandle(&opened, memoryHandle, 0));
    STEP(gpuIpcCloseMemHandle(opened));
    FAILS(gpuErrorInvalidValue, gpuIpcCloseMemHandle(opened)); /* A failed open is not counted. */
    CHECK_BUFFER(buffer);

    gpuIpcEventHandle_t eventHandle;
    gpuEvent_t event = NULL;
    gpuEvent_t openedEvent = NULL;
    const long pagesBefore = liveMappedPages();
    STEP(gpuEventCreateWithFlags(&event, gpuEventInterprocess | gpuEventDisableTiming));
    /* An event that the library shares itself has 16 KiB, which are kept for the next one. */
    CHECK_AT_MOST(liveMappedPages() - pagesBefore, (16 * KiB + pageSize() - 1) / pageSize());
    writeOffMappedPages(liveMappedPages() - pagesBefore);
    STEP(gpuIpcGetEventHandle(&eventHandle, event));
    STEP(gpuIpcOpenEventHandle(&openedEvent, eventHandle));
    STEP(gpuEventDestroy(openedEvent));
    STEP(gpuEventDestroy(event));
}
