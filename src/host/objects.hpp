// The streams and events of all host devices, by their handles.
#pragma once

#include "host/context.hpp"
#include "host/event.hpp"
#include "host/handles.hpp"

namespace gpuabi::host {

struct Objects {
    struct NamedStream {
        std::shared_ptr<Stream> stream;
        int ordinal;
    };

    Handles<gpuStream_t, NamedStream> streams;
    Handles<gpuEvent_t, Event> events;

    std::shared_ptr<Stream> find(gpuStream_t stream) const {
        if (stream == nullptr) {
            return Context::entered->legacyStream();
        }
        if (stream == gpuStreamPerThread) {
            return Context::entered->perThreadStream();
        }
        return streams.at(stream, gpuErrorInvalidResourceHandle)->stream;
    }

    std::shared_ptr<Event> find(gpuEvent_t event) const {
        return events.at(event, gpuErrorInvalidResourceHandle);
    }

    // Queues the task, or adds it to the stream's capture.
    void submit(gpuStream_t handle, gpuGraphNodeType type, Stream::Task task) const {
        const std::shared_ptr<Stream> stream = find(handle);
        if (const std::shared_ptr<Capture> capture = stream->capture()) {
            capture->add(*stream, {type, [task = std::move(task)](const Node &, Records &) {
                                       return task;
                                   }});
        } else {
            Context::entered->submit(*stream, std::move(task));
        }
    }
};

} // namespace gpuabi::host
