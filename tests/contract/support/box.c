#include "box.h"

#include "scope.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

Box rowsOf(Buffer target, ptrdiff_t targetPitch, Buffer source, ptrdiff_t sourcePitch, size_t width,
           size_t rows) {
    Box box = {
        {target, 0, {labs(targetPitch)}}, {source, 0, {labs(sourcePitch)}}, {rows}, 1, width};
    if (targetPitch < 0) {
        reverse(&box, &box.target, 0);
    }
    if (sourcePitch < 0) {
        reverse(&box, &box.source, 0);
    }
    return box;
}

void reverse(const Box *box, BoxSide *side, int dimension) {
    side->offset += (box->extents[dimension] - 1) * (size_t)side->strides[dimension];
    side->strides[dimension] = -side->strides[dimension];
}

size_t elementCount(const Box *box) {
    size_t count = 1;
    for (int dimension = 0; dimension < box->rank; ++dimension) {
        count *= box->extents[dimension];
    }
    return count;
}

static size_t offsetOf(const Box *box, const BoxSide *side, size_t element) {
    size_t offset = side->offset;
    for (int dimension = 0; dimension < box->rank; ++dimension) {
        offset += element % box->extents[dimension] * (size_t)side->strides[dimension];
        element /= box->extents[dimension];
    }
    return offset;
}

void modelBox(const Box *box) {
    const size_t count = elementCount(box);
    for (size_t i = 0; i < count; ++i) {
        modelCopy(box->target.buffer, offsetOf(box, &box->target, i), box->source.buffer,
                  offsetOf(box, &box->source, i), box->elementBytes);
    }
}

void modelBoxes(const Box *boxes, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        modelBox(&boxes[i]);
    }
}

const char *boxText(const Box *box) {
    const char *text = scopedText("elements of %zu bytes from offset %zu to offset %zu",
                                  box->elementBytes, box->source.offset, box->target.offset);
    for (int dimension = 0; dimension < box->rank; ++dimension) {
        text = scopedText("%s, %zu (%td to %td)", text, box->extents[dimension],
                          box->source.strides[dimension], box->target.strides[dimension]);
    }
    return text;
}

const Box *haloBoxes(Buffer packed, Buffer cube, size_t edge) {
    const size_t starts[] = {1, 0, edge - 1};
    const size_t extents[] = {edge - 2, 1, 1};
    Box *boxes = scopedAlloc(HaloBoxCount * sizeof *boxes);
    size_t packedBytes = 0;
    for (int i = 0; i < HaloBoxCount; ++i) {
        Box *box = &boxes[i];
        *box = (Box){{packed, packedBytes, {0}}, {cube, 0, {0}}, {0}, 3, sizeof(double)};
        size_t cubeStride = sizeof(double);
        size_t packedStride = sizeof(double);
        /* A digit in base 3 for each dimension. The number 0 would be the interior. */
        for (int dimension = 0, digits = i + 1; dimension < 3; ++dimension, digits /= 3) {
            box->extents[dimension] = extents[digits % 3];
            box->source.offset += starts[digits % 3] * cubeStride;
            box->source.strides[dimension] = (ptrdiff_t)cubeStride;
            box->target.strides[dimension] = (ptrdiff_t)packedStride;
            cubeStride *= edge;
            packedStride *= box->extents[dimension];
        }
        packedBytes += packedStride;
    }
    return boxes;
}

Batch *newBatch(size_t capacity) {
    Batch *batch = scopedAlloc(sizeof *batch);
    batch->capacity = capacity;
    batch->targets = scopedAlloc(capacity * sizeof(void *));
    batch->sources = scopedAlloc(capacity * sizeof(void *));
    batch->bytes = scopedAlloc(capacity * sizeof(size_t));
    batch->targetModels = scopedAlloc(capacity * sizeof(void *));
    batch->sourceModels = scopedAlloc(capacity * sizeof(void *));
    return batch;
}

void addEntry(Batch *batch, Buffer target, size_t targetOffset, Buffer source, size_t sourceOffset,
              size_t bytes) {
    CHECK(batch->count < batch->capacity);
    CHECK(targetOffset + bytes <= target.bytes && sourceOffset + bytes <= source.bytes);
    const size_t i = batch->count++;
    batch->targets[i] = target.at + targetOffset;
    batch->sources[i] = source.at + sourceOffset;
    batch->bytes[i] = bytes;
    batch->targetModels[i] = target.model + targetOffset;
    batch->sourceModels[i] = source.model + sourceOffset;
}

Batch *batchOf(const Box *box) {
    Batch *batch = newBatch(elementCount(box));
    for (size_t i = 0; i < batch->capacity; ++i) {
        addEntry(batch, box->target.buffer, offsetOf(box, &box->target, i), box->source.buffer,
                 offsetOf(box, &box->source, i), box->elementBytes);
    }
    return batch;
}

void modelBatch(const Batch *batch) {
    for (size_t i = 0; i < batch->count; ++i) {
        memcpy(batch->targetModels[i], batch->sourceModels[i], batch->bytes[i]);
    }
}

static void destroyPlan(void *plan) {
    OK(gpuCopyPlanDestroy(plan));
}

gpuCopyPlan_t newPlan(void) {
    gpuCopyPlan_t plan = NULL;
    OK(gpuCopyPlanCreate(&plan));
    defer(destroyPlan, plan);
    return plan;
}

gpuCopyPlan_t planOf(const Box *boxes, size_t count) {
    gpuCopyPlan_t plan = newPlan();
    for (size_t i = 0; i < count; ++i) {
        Box arguments = boxes[i];
        OK(gpuCopyPlanAdd(plan, BOX_ARGUMENTS(&arguments)));
        explicit_bzero(&arguments, sizeof arguments);
    }
    return plan;
}

void destroyPlanNow(gpuCopyPlan_t plan) {
    disown(plan);
    destroyPlan(plan);
}

void checkLaunch(gpuCopyPlan_t plan, const Box *boxes, size_t count, gpuStream_t stream) {
    scribble(boxes->source.buffer);
    OK(gpuCopyPlanLaunch(plan, stream));
    OK(gpuStreamSynchronize(stream));
    modelBoxes(boxes, count);
    CHECK_BUFFER(boxes->target.buffer);
}

const char *callOf(Way way) {
    static const char *const names[WayCount] = {"gpuCopyStridedAsync", "gpuCopyBatchAsync",
                                                "gpuCopyPlanLaunch"};
    return names[way];
}

static gpuError_t submitStrided(Box arguments, gpuStream_t stream) {
    const gpuError_t result = gpuCopyStridedAsync(BOX_ARGUMENTS(&arguments), stream);
    explicit_bzero(&arguments, sizeof arguments);
    return result;
}

static gpuError_t submitBatch(Batch *batch, gpuStream_t stream) {
    const gpuError_t result = gpuCopyBatchAsync(BATCH_ARGUMENTS(batch), stream);
    explicit_bzero(batch->targets, batch->count * sizeof(void *));
    explicit_bzero(batch->sources, batch->count * sizeof(void *));
    explicit_bzero(batch->bytes, batch->count * sizeof(size_t));
    return result;
}

static gpuError_t submitPlan(gpuCopyPlan_t plan, gpuStream_t stream) {
    const gpuError_t result = gpuCopyPlanLaunch(plan, stream);
    destroyPlanNow(plan);
    return result;
}

gpuError_t submitBox(Way way, const Box *box, gpuStream_t stream) {
    switch (way) {
    case StridedWay:
        return submitStrided(*box, stream);
    case BatchWay:
        return submitBatch(batchOf(box), stream);
    default:
        return submitPlan(planOf(box, 1), stream);
    }
}

void checkBoxArrives(Way way, const Box *box, gpuStream_t stream) {
    OK(submitBox(way, box, stream));
    OK(gpuStreamSynchronize(stream));
    modelBox(box);
    CHECK_BUFFER(box->target.buffer);
}

bool copyKernelsAreOn(void) {
    static const char *const refusals[] = {"0", "off", "false", "no"};
    const char *value = getenv("GPUABI_COPY_KERNELS");
    FOR_EACH (refusal, refusals) {
        if (value != NULL && strcasecmp(value, *refusal) == 0) {
            return false;
        }
    }
    return true;
}
