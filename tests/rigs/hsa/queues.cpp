// Hardware queues: rings of packets, each served in order by a thread of its own.
#include "agents.h"
#include "blit_cache/blit_cache.h"
#include "entry.h"
#include "handles.h"
#include "packets.h"
#include "work/work_queue.h"

#include <hsa/amd_hsa_queue.h>

#include <algorithm>
#include <atomic>
#include <bit>

namespace rig::hsa {
namespace {

// HIP keeps a hundred idle queues after a long run, and awaitIdleThreads would look at the thread
// of each. The first few keep theirs, so that no thread ends unasked in a short case, which may
// fork.
WorkQueue makeWorker() {
    constexpr std::uint64_t lastingThreads = 16;
    static std::atomic<std::uint64_t> made;
    return made++ < lastingThreads ? WorkQueue() : WorkQueue(std::chrono::milliseconds(50));
}

class Queue : public std::enable_shared_from_this<Queue> {
public:
    static constexpr const char *noun = "queue";

    using OnFault = void (*)(hsa_status_t, hsa_queue_t *, void *);

    Queue(int gpu, std::uint32_t slots, hsa_queue_type32_t type, OnFault onFault, void *data)
        : gpu_(gpu), onFault_(onFault), onFaultData_(data), ring_(slots) {
        static std::atomic<std::uint64_t> nextId;
        hsa_queue_t &queue = record_.hsa_queue;
        queue.type = type;
        queue.features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH;
        queue.base_address = ring_.data();
        queue.size = slots;
        queue.id = nextId++;
        queue.doorbell_signal = createSignal(0, [this](hsa_signal_value_t last) { accept(last); });
    }

    ~Queue() { destroySignal(record_.hsa_queue.doorbell_signal); }

    Queue(const Queue &) = delete;
    Queue &operator=(const Queue &) = delete;

    hsa_queue_t *handle() { return &record_.hsa_queue; }
    std::uint64_t readIndex() const { return readIndex_; }
    std::uint64_t writeIndex() const { return writeIndex_; }
    std::uint64_t reserve(std::uint64_t slots) { return writeIndex_.fetch_add(slots); }

private:
    // Streams share queues, so an earlier slot may still be empty. Its writer will ring later.
    void accept(std::uint64_t lastWritten) {
        const std::lock_guard lock(mutex_);
        announced_ = std::max(announced_, lastWritten + 1);
        for (; accepted_ < announced_; ++accepted_) {
            Packet &slot = ring_[accepted_ % ring_.size()];
            if (packetType(std::atomic_ref(slot.header).load()) == HSA_PACKET_TYPE_INVALID) {
                return;
            }
            worker_.submit(
                [self = shared_from_this(), work = decode(gpu_, std::exchange(slot, {}))] {
                    ++self->readIndex_;
                    self->runUnlessFaulted(work);
                });
        }
    }

    // A faulted GPU completes nothing more. HIP learns of the fault from the queue's callback.
    void runUnlessFaulted(const std::function<void()> &work) {
        if (const hsa_status_t fault = healthOf(gpu_); fault == HSA_STATUS_SUCCESS) {
            work();
        } else if (const OnFault onFault = std::exchange(onFault_, nullptr)) {
            onFault(fault, handle(), onFaultData_);
        }
    }

    amd_queue_t record_{}; // HIP reads past the hsa_queue_t at its start
    const int gpu_;
    OnFault onFault_;
    void *const onFaultData_;
    std::vector<Packet> ring_;
    std::atomic<std::uint64_t> readIndex_ = 0;
    std::atomic<std::uint64_t> writeIndex_ = 0;
    std::mutex mutex_;
    std::uint64_t announced_ = 0;
    std::uint64_t accepted_ = 0;
    WorkQueue worker_ = makeWorker();
    Counted<rigStreams> counted_;
};

std::shared_ptr<Queue> queueOf(const hsa_queue_t *handle) {
    return Handles<Queue>::at(addressOf(handle));
}

} // namespace

extern "C" {

hsa_status_t hsa_queue_create(hsa_agent_t agent, std::uint32_t slots, hsa_queue_type32_t type,
                              Queue::OnFault onFault, void *data, std::uint32_t, std::uint32_t,
                              hsa_queue_t **out) {
    return serve(__func__, [&] {
        if (!isGpu(agent) || !std::has_single_bit(slots)) {
            return HSA_STATUS_ERROR_INVALID_QUEUE_CREATION;
        }
        if (const hsa_status_t fault = healthOf(gpuOf(agent))) {
            return fault;
        }
        cacheBlitBuilds(); // HIP builds its own kernels once a GPU has its first queue.
        const auto queue = std::make_shared<Queue>(gpuOf(agent), slots, type, onFault, data);
        *out = queue->handle();
        Handles<Queue>::add(addressOf(*out), queue);
        return HSA_STATUS_SUCCESS;
    });
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *handle) {
    return serve(__func__, [&] { Handles<Queue>::remove(addressOf(handle)); });
}

// Queues never compete for a GPU, so a priority changes nothing.
hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *, hsa_amd_queue_priority_t) {
    return serve(__func__, [] {});
}

std::uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *handle, std::uint64_t slots) {
    return queueOf(handle)->reserve(slots);
}

std::uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *handle) {
    return queueOf(handle)->writeIndex();
}

std::uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *handle) {
    return queueOf(handle)->readIndex();
}

std::uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *handle) {
    return queueOf(handle)->readIndex();
}

} // extern "C"
} // namespace rig::hsa
