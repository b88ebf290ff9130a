/*
 * NVTX's description of an event, for the nvToolsExt.h of gpuabi-cc, which includes this file. A
 * range of gpuabi has only a name, so the colour, the category and the payload are dropped.
 */
#ifndef GPUABI_CC_NVTX_EVENTS_H
#define GPUABI_CC_NVTX_EVENTS_H

#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII };

typedef struct nvtxEventAttributes_t {
    uint16_t version;
    uint16_t size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
    } payload;
    int32_t messageType;
    union {
        const char *ascii;
    } message;
} nvtxEventAttributes_t;

static inline int nvtxRangePushEx(const nvtxEventAttributes_t *event) {
    const int isNamed = event->messageType == NVTX_MESSAGE_TYPE_ASCII;
    return nvtxRangePushA(isNamed ? event->message.ascii : "");
}

#endif
