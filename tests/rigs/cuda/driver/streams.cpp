#include "streams.h"

#include "call.h"
#include "captures.h"
#include "contexts.h"

#include <algorithm>

namespace rig::cuda {
namespace {

constexpr std::uint64_t queueDepth = 1021;

StreamPtr ownStream(const ContextPtr &context) {
    auto &streams = thisThread().ownStreams;
    std::erase_if(streams, [](const auto &entry) { return !entry.first->open; });
    if (!streams.contains(context)) {
        streams.emplace(context, makeStream(context, true));
    }
    return streams.at(context);
}

} // namespace

StreamPtr makeStream(const ContextPtr &context, bool isBlocking) {
    reapStreams(*context);
    return context->streams.emplace_back(std::make_shared<Stream>(context, isBlocking));
}

void reapStreams(Context &context) {
    std::erase_if(context.streams, [](const StreamPtr &stream) {
        return stream.use_count() == 1 && stream->queue.end().isReached();
    });
}

bool isDefaultStream(CUstream handle) {
    return handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

StreamPtr namedStream(CUstream handle) {
    if (isDefaultStream(handle)) {
        const ContextPtr context = currentContext();
        return handle == CU_STREAM_PER_THREAD ? ownStream(context) : context->legacyStream;
    }
    StreamPtr stream = driver().streams.find(handle);
    misuseUnless(stream != nullptr, CUDA_ERROR_INVALID_HANDLE,
                 "the stream is destroyed or was never made");
    requireSound(stream->context->gpu);
    return stream;
}

Marks workAhead(const Stream &stream) {
    Marks marks{stream.queue.end()};
    if (stream.isLegacy()) {
        for (const StreamPtr &other : stream.context->streams) {
            if (other->isBlocking) {
                marks.push_back(other->queue.end());
            }
        }
    } else if (stream.isBlocking) {
        marks.push_back(stream.context->legacyStream->queue.end());
    }
    return marks;
}

Marks unfinishedWork(const Stream &stream) {
    return stream.isLegacy() ? workAhead(stream) : Marks{stream.queue.end()};
}

Marks allWorkOf(const Context &context) {
    Marks marks;
    for (const StreamPtr &stream : context.streams) {
        marks.push_back(stream->queue.end());
    }
    return marks;
}

WorkQueue::Mark submit(Stream &stream, std::function<void()> task, int nodeType) {
    // Another thread may have closed it while this call was waiting.
    require(stream.context->open.has_value(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    if (stream.captured) {
        captureOperation(stream, *stream.captured, nodeType, std::move(task));
        return {};
    }
    forbidImplicitCapture(stream);
    WorkQueue::Mark done = stream.queue.submit([ahead = workAhead(stream), task = std::move(task)] {
        std::ranges::for_each(ahead, &WorkQueue::Mark::wait);
        task();
    });
    waitFor({done.earlier(queueDepth)});
    return done;
}

} // namespace rig::cuda
