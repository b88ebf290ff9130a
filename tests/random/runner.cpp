#include "runner.hpp"

#include "verdict.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <thread>

namespace programs {
namespace {

using std::chrono::microseconds;
using Kind = Buffer::Kind;

template <auto destroy>
struct Destroyer {
    void operator()(auto handle) const { expect(destroy(handle)); }
};
using OwnedStream =
    std::unique_ptr<std::remove_pointer_t<gpuStream_t>, Destroyer<gpuStreamDestroy>>;
using OwnedEvent = std::unique_ptr<std::remove_pointer_t<gpuEvent_t>, Destroyer<gpuEventDestroy>>;

// The primary context of each device.
std::vector<gpuCtx_t> openDevices(bool afterReset) {
    int count = 0;
    expect(gpuGetDeviceCount(&count));
    std::vector<gpuCtx_t> contexts(count);
    for (int device = 0; device < count; ++device) {
        expect(gpuSetDevice(device));
        if (afterReset) {
            expect(gpuDeviceReset());
        }
        expect(gpuFree(nullptr));
        expect(gpuCtxGetCurrent(&contexts[device]));
    }
    return contexts;
}

void *allocatePages(std::size_t bytes) {
    void *memory = nullptr;
    if (posix_memalign(&memory, sysconf(_SC_PAGESIZE), bytes) != 0) {
        fail("the test has run out of memory");
    }
    return memory;
}

template <class Handle>
void await(Handle handle, Patience patience, gpuError_t (*synchronize)(Handle),
           gpuError_t (*query)(Handle)) {
    gpuError_t result = patience == Patience::blocks ? synchronize(handle) : query(handle);
    for (; patience == Patience::polls && result == gpuErrorNotReady; result = query(handle)) {
        std::this_thread::sleep_for(microseconds(50));
    }
    expect(result);
}

template <class Name, class Peer>
std::vector<Peer> peersOf(Name owner, std::size_t most,
                          gpuError_t (*list)(Name, Peer *, int, int *)) {
    std::vector<Peer> peers(most);
    int count = 0;
    expect(list(owner, peers.data(), static_cast<int>(most), &count));
    peers.resize(count);
    return peers;
}

class Runner {
public:
    explicit Runner(const Program &program)
        : program_(program), contexts_(openDevices(program.startsCold)),
          streams_(program.streams.size()), events_(program.eventDevices.size()),
          buffers_(program.buffers.size()), stepsMade_(program.threadCount) {
        for (StreamId id = 0; id < streams_.size(); ++id) {
            if (program.streams[id].isCreated()) {
                expect(gpuSetDevice(program.streams[id].device));
                perform(RenewStream{id});
            }
        }
        for (EventId id = 0; id < events_.size(); ++id) {
            expect(gpuSetDevice(program.eventDevices[id]));
            perform(RenewEvent{id});
        }
    }

    void run() {
        std::vector<std::jthread> threads;
        threads.reserve(program_.threadCount);
        for (ThreadId thread = 0; thread < program_.threadCount; ++thread) {
            threads.emplace_back([this, thread] { runThread(thread); });
        }
    }

private:
    void runThread(ThreadId thread) {
        int current = -1;
        for (std::size_t index = 0; index < program_.steps.size(); ++index) {
            const Step &step = program_.steps[index];
            if (step.thread != thread) {
                continue;
            }
            noteStep(program_, index);
            if (current != step.device) {
                expect(gpuSetDevice(step.device));
            }
            std::visit([this](const auto &action) { perform(action); }, step.action);
            expect(gpuGetDevice(&current));
            if (current != step.device) {
                fail("the current device has become " + std::to_string(current));
            }
            ++stepsMade_[thread];
            stepsMade_[thread].notify_all();
        }
    }

    void perform(const Allocate &allocate) {
        const std::size_t bytes = program_.buffers[allocate.buffer].bytes;
        void *&memory = buffers_[allocate.buffer];
        switch (program_.buffers[allocate.buffer].kind) {
        case Kind::device:
            return expect(gpuMalloc(&memory, bytes));
        case Kind::managed:
            return expect(gpuMallocManaged(&memory, bytes));
        case Kind::pinned:
            return expect(gpuMallocHost(&memory, bytes));
        case Kind::registered:
            memory = allocatePages(bytes);
            return expect(gpuHostRegister(memory, bytes, gpuHostRegisterDefault));
        case Kind::pageable:
            memory = allocatePages(bytes);
        }
    }

    void perform(const Free &free) {
        void *memory = buffers_[free.buffer];
        const Buffer &buffer = program_.buffers[free.buffer];
        switch (buffer.kind) {
        case Kind::device:
        case Kind::managed:
            return expect(gpuFree(memory));
        case Kind::pinned:
            return expect(gpuFreeHost(memory));
        case Kind::registered:
            expect(gpuHostUnregister(memory));
            [[fallthrough]];
        case Kind::pageable:
            // So that a copy that is still to read it gets wrong bytes.
            explicit_bzero(memory, buffer.bytes);
            std::free(memory);
        }
    }

    void perform(const AllocateInStream &it) {
        const Buffer &buffer = program_.buffers[it.buffer];
        void **memory = &buffers_[it.buffer];
        const gpuStream_t stream = handleOf(it.stream);
        expect(buffer.kind == Kind::device ? gpuMallocAsync(memory, buffer.bytes, stream)
                                           : gpuMallocHostAsync(memory, buffer.bytes, stream));
    }

    void perform(const FreeInStream &it) {
        expect(gpuFreeAsync(buffers_[it.buffer], handleOf(it.stream)));
    }

    void perform(const Store &store) {
        std::ranges::copy(store.bytes, addressOf(store.buffer, store.offset));
    }

    void perform(const Compare &compare) {
        const Bytes &expected = compare.expected;
        const std::uint8_t *actual = addressOf(compare.buffer, compare.offset);
        if (!std::equal(expected.begin(), expected.end(), actual)) {
            const auto wrong = std::mismatch(expected.begin(), expected.end(), actual).first;
            fail("the bytes differ from the model's, first at offset " +
                 std::to_string(compare.offset + (wrong - expected.begin())));
        }
    }

    void perform(const Copy &copy) {
        const auto [width, height, depth] = copy.target.extent;
        void *target = addressOf(copy.target);
        void *source = addressOf(copy.source);
        const std::size_t targetPitch = copy.target.pitch;
        const std::size_t sourcePitch = copy.source.pitch;
        const bool waits = copy.form == Form::waiting;
        const gpuStream_t stream = handleOf(copy.stream);
        if (depth > 1) {
            gpuMemcpy3DParms box{};
            box.dstPtr = {target, targetPitch, width, copy.target.rowsPerLayer};
            box.srcPtr = {source, sourcePitch, width, copy.source.rowsPerLayer};
            box.extent = copy.target.extent;
            box.kind = gpuMemcpyDefault;
            expect(waits ? gpuMemcpy3D(&box) : gpuMemcpy3DAsync(&box, stream));
        } else if (height > 1) {
            expect(waits ? gpuMemcpy2D(target, targetPitch, source, sourcePitch, width, height,
                                       gpuMemcpyDefault)
                         : gpuMemcpy2DAsync(target, targetPitch, source, sourcePitch, width, height,
                                            gpuMemcpyDefault, stream));
        } else {
            expect(waits ? gpuMemcpy(target, source, width, gpuMemcpyDefault)
                         : gpuMemcpyAsync(target, source, width, gpuMemcpyDefault, stream));
        }
    }

    void perform(const PeerCopy &peerCopy) {
        const Copy &copy = peerCopy.copy;
        const auto call = [&](auto waiting, auto queued, auto to, auto from) {
            void *target = addressOf(copy.target);
            const void *source = addressOf(copy.source);
            const std::size_t bytes = copy.target.extent.width;
            expect(copy.form == Form::waiting
                       ? waiting(target, to, source, from, bytes)
                       : queued(target, to, source, from, bytes, handleOf(copy.stream)));
        };
        const int to = program_.buffers[copy.target.buffer].device;
        const int from = program_.buffers[copy.source.buffer].device;
        if (peerCopy.naming == Naming::devices) {
            call(gpuMemcpyPeer, gpuMemcpyPeerAsync, to, from);
        } else {
            call(gpuCtxMemcpyPeer, gpuCtxMemcpyPeerAsync, contexts_[to], contexts_[from]);
        }
    }

    void perform(const Fill &fill) {
        const auto [width, height, depth] = fill.target.extent;
        void *target = addressOf(fill.target);
        const std::size_t pitch = fill.target.pitch;
        const bool waits = fill.form == Form::waiting;
        const gpuStream_t stream = handleOf(fill.stream);
        if (height > 1) {
            expect(waits ? gpuMemset2D(target, pitch, fill.value, width, height)
                         : gpuMemset2DAsync(target, pitch, fill.value, width, height, stream));
        } else {
            expect(waits ? gpuMemset(target, fill.value, width)
                         : gpuMemsetAsync(target, fill.value, width, stream));
        }
    }

    // The length goes by value, since the function may run after the program has ended.
    void perform(const Pause &pause) {
        const auto sleep = [](void *length) {
            std::this_thread::sleep_for(microseconds(reinterpret_cast<std::uintptr_t>(length)));
        };
        expect(gpuLaunchHostFunc(handleOf(pause.stream), sleep,
                                 reinterpret_cast<void *>(pause.microseconds)));
    }

    void perform(const Record &record) {
        expect(gpuEventRecord(events_[record.event].get(), handleOf(record.stream)));
    }

    void perform(const Wait &wait) {
        expect(gpuStreamWaitEvent(handleOf(wait.stream), events_[wait.event].get()));
    }

    // The old one ends first, so that the new one may get its handle.
    void perform(const RenewStream &renew) {
        const bool blocks = program_.streams[renew.stream].kind == Stream::Kind::blocking;
        streams_[renew.stream].reset();
        gpuStream_t stream = nullptr;
        expect(gpuStreamCreateWithFlags(&stream, blocks ? gpuStreamDefault : gpuStreamNonBlocking));
        streams_[renew.stream].reset(stream);
    }

    void perform(const RenewEvent &renew) {
        const bool isTimed = renew.event % 2 == 0;
        events_[renew.event].reset();
        gpuEvent_t event = nullptr;
        expect(gpuEventCreateWithFlags(&event, isTimed ? gpuEventDefault : gpuEventDisableTiming));
        events_[renew.event].reset(event);
    }

    void perform(const AwaitStream &it) {
        await(handleOf(it.stream), it.patience, gpuStreamSynchronize, gpuStreamQuery);
    }

    void perform(const AwaitEvent &it) {
        await(events_[it.event].get(), it.patience, gpuEventSynchronize, gpuEventQuery);
    }

    void perform(const AwaitDevice & /*unused*/) { expect(gpuDeviceSynchronize()); }

    void perform(const AwaitThread &it) {
        const std::atomic<unsigned> &counter = stepsMade_[it.thread];
        for (unsigned made = counter; made < it.steps; made = counter) {
            counter.wait(made);
        }
    }

    void perform(const EnablePeer &it) {
        expect(it.naming == Naming::devices ? gpuDeviceEnablePeerAccess(it.peer, 0)
                                            : gpuCtxEnablePeerAccess(contexts_[it.peer], 0),
               it.expected);
    }

    void perform(const DisablePeer &it) {
        expect(it.naming == Naming::devices ? gpuDeviceDisablePeerAccess(it.peer)
                                            : gpuCtxDisablePeerAccess(contexts_[it.peer]),
               it.expected);
    }

    void perform(const ListPeers &it) {
        const auto contextOf = [this](int device) { return contexts_[device]; };
        const bool agrees =
            it.naming == Naming::devices
                ? it.expected == peersOf(it.owner, contexts_.size(), gpuDeviceGetPeers)
                : std::ranges::equal(it.expected,
                                     peersOf(contextOf(it.owner), contexts_.size(), gpuCtxGetPeers),
                                     {}, contextOf);
        if (!agrees) {
            fail("the peer list differs from the model's");
        }
    }

    [[nodiscard]] std::uint8_t *addressOf(BufferId buffer, std::size_t offset) const {
        return static_cast<std::uint8_t *>(buffers_[buffer]) + offset;
    }

    [[nodiscard]] std::uint8_t *addressOf(const Region &region) const {
        return addressOf(region.buffer, region.offset);
    }

    [[nodiscard]] gpuStream_t handleOf(StreamId stream) const {
        return program_.streams[stream].kind == Stream::Kind::perThread ? gpuStreamPerThread
                                                                        : streams_[stream].get();
    }

    const Program &program_;
    std::vector<gpuCtx_t> contexts_;
    std::vector<OwnedStream> streams_;
    std::vector<OwnedEvent> events_;
    std::vector<void *> buffers_; // The program's own steps free them.
    std::vector<std::atomic<unsigned>> stepsMade_;
};

} // namespace

void run(const Program &program) {
    Runner(program).run();
}

} // namespace programs
