// Pool handles, wide fills and small queries.
#include "twin_rows.hpp"

#include <cstdint>
#include <limits>

namespace gpuabi::cli::benchmarks {
namespace {

template <typename Calls>
class RuntimeWorkloads : public TwinWorkloads<Calls> {
    using Base = TwinWorkloads<Calls>;
    using Base::arguments_, Base::bench_, Base::blockBytes, Base::burst, Base::burstLength,
        Base::calls_, Base::expectWords, Base::launchCount, Base::pattern, Base::require,
        Base::stream_, Base::targets_;

public:
    using Base::Base;

    double allocateAndFree() {
        constexpr std::size_t bytes = std::size_t{1} << 20;
        gpuMemPool_t pool = keepingPool();
        void *block = nullptr;
        calls_.mallocFromPoolAsync(&block, bytes, pool, stream_);
        const double seconds = burst([&](int) {
            calls_.freeAsync(block, stream_);
            calls_.mallocFromPoolAsync(&block, bytes, pool, stream_);
        });
        calls_.memcpyUnifiedAsync(block, bench_.block(2), blockBytes, stream_);
        calls_.memcpyUnifiedAsync(targets_[0], block, blockBytes, stream_);
        calls_.freeAsync(block, stream_);
        expectWords(targets_[0], pattern, Workbench::blockWords);
        return seconds;
    }

    double getPoolAttribute() {
        gpuMemPool_t pool = keepingPool();
        return query(keepEverything, [&](std::uint64_t *bytes) {
            calls_.poolGetAttribute(pool, gpuMemPoolAttrReleaseThreshold, bytes);
        });
    }

    double setPoolAttribute() {
        gpuMemPool_t pool = keepingPool();
        std::uint64_t bytes = keepEverything / 2;
        const double seconds = burst(
            [&](int) { calls_.poolSetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &bytes); });
        bytes = 0;
        calls_.poolGetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &bytes);
        require(bytes == keepEverything / 2, "the pool's threshold");
        return seconds;
    }

    double getPool() {
        return query(keepingPool(), [&](gpuMemPool_t *pool) { calls_.deviceGetMemPool(pool, 0); });
    }

    template <typename Value>
    double queueSmallFill() {
        const double seconds = burst([&](int) { fill<Value>(targets_[0], blockBytes); });
        expectWords(targets_[0], filledWord<Value>, Workbench::blockWords);
        expectWords(targets_[1], 0);
        return seconds;
    }

    /// Only the two ends are read back, since reading it all would take far longer than the fill.
    template <typename Value>
    double largeFill() {
        auto *first = static_cast<char *>(bench_.large.get());
        const std::array ends{first, first + bench_.largeBytes - blockBytes};
        for (char *end : ends) {
            check(gpuMemsetAsync(end, 0, blockBytes, stream_));
        }
        calls_.streamSynchronize(stream_);
        const double seconds = secondsPerCall(1, [&](int) {
            fill<Value>(first, bench_.largeBytes);
            calls_.streamSynchronize(stream_);
        });
        for (char *end : ends) {
            expectWords(end, filledWord<Value>, Workbench::blockWords);
        }
        return seconds;
    }

    double copyToPeer() {
        const PeerBox &box = bench_.box;
        calls_.memcpyUnifiedAsync(box.target, targets_[0], blockBytes, stream_);
        calls_.streamSynchronize(stream_);
        const auto copy = calls_.describeCopy(box);
        const double seconds = secondsPerCall(launchCount, [&](int) {
            calls_.memcpy3DPeerAsync(&copy, stream_);
            calls_.streamSynchronize(stream_);
        });
        expectWords(box.target, pattern, Workbench::blockWords);
        return seconds;
    }

    double queueUnifiedCopy() {
        void *source = bench_.block(2);
        const double seconds = burst(
            [&](int) { calls_.memcpyUnifiedAsync(targets_[0], source, blockBytes, stream_); });
        expectWords(targets_[0], pattern, Workbench::blockWords);
        return seconds;
    }

    double getPointerAttribute() {
        return query(gpuMemoryTypeDevice, [&](gpuMemoryType *type) {
            calls_.pointerGetAttribute(type, gpuPointerAttributeMemoryType, targets_[1]);
        });
    }

    double getStreamFlags() {
        return query(unsigned{gpuStreamNonBlocking},
                     [&](unsigned *flags) { calls_.streamGetFlags(stream_, flags); });
    }

    double getStreamPriority() {
        return query(0, [&](int *priority) { calls_.streamGetPriority(stream_, priority); }, 1);
    }

    double getStreamAttribute() {
        return query(0, [&](int *priority) { *priority = calls_.priorityAttribute(stream_); }, 1);
    }

    double recordEvent() {
        gpuEvent_t event = bench_.event.get();
        const double seconds =
            burst([&](int) { calls_.eventRecordWithFlags(event, stream_, gpuEventRecordDefault); });
        calls_.streamSynchronize(stream_);
        check(gpuEventQuery(event));
        return seconds;
    }

    double queueCooperativeLaunch() {
        const double seconds = burst([&](int) {
            calls_.launchCooperativeKernel(calls_.kernel, 1, 1, 1, 1, 1, 1, 0, stream_,
                                           arguments_[0].data());
        });
        expectWords(targets_[0], burstLength);
        return seconds;
    }

private:
    static constexpr std::uint64_t keepEverything = std::numeric_limits<std::uint64_t>::max();
    /// The bytes of a value differ, so that neither side can use a fill of bytes.
    template <typename Value>
    static constexpr unsigned filledWord = sizeof(Value) == 2 ? 0x03040304 : 0x01020304;

    /// Times a call that writes its answer over `answer`.
    template <typename Answer>
    static double query(Answer expected, const auto &call, Answer answer = {}) {
        const double seconds = burst([&](int) { call(&answer); });
        require(answer == expected, "the answer to a query");
        return seconds;
    }

    template <typename Value>
    void fill(void *target, std::size_t bytes) const {
        constexpr auto value = static_cast<Value>(filledWord<Value>);
        if constexpr (sizeof value == 2) {
            calls_.memsetD16Async(target, value, bytes / sizeof value, stream_);
        } else {
            calls_.memsetD32Async(target, value, bytes / sizeof value, stream_);
        }
    }

    /// The device's pool at its fastest setting, in which it never gives memory back by itself.
    [[nodiscard]] gpuMemPool_t keepingPool() const {
        gpuMemPool_t pool = nullptr;
        calls_.deviceGetMemPool(&pool, 0);
        std::uint64_t bytes = keepEverything;
        calls_.poolSetAttribute(pool, gpuMemPoolAttrReleaseThreshold, &bytes);
        return pool;
    }
};

template <typename Value>
void addFillRows(TwinRows<RuntimeWorkloads> &rows, const std::string &call) {
    rows.add(call + ", queueing 4 KiB",
             [](auto &side) { return side.template queueSmallFill<Value>(); });
    rows.add(call + ", 256 MiB and a wait",
             [](auto &side) { return side.template largeFill<Value>(); });
}

} // namespace

void measureRuntime(Session &session) {
    TwinRows<RuntimeWorkloads> rows(session);
    rows.add("`gpuMallocFromPoolAsync` and `gpuFreeAsync`, 1 MiB",
             [](auto &side) { return side.allocateAndFree(); });
    rows.add("`gpuMemPoolGetAttribute`", [](auto &side) { return side.getPoolAttribute(); });
    rows.add("`gpuMemPoolSetAttribute`", [](auto &side) { return side.setPoolAttribute(); });
    rows.add("`gpuDeviceGetMemPool`", [](auto &side) { return side.getPool(); });
    addFillRows<std::uint16_t>(rows, "`gpuMemsetD16Async`");
    addFillRows<std::uint32_t>(rows, "`gpuMemsetD32Async`");
    rows.add("`gpuMemcpy3DPeerAsync`, 4 KiB and a wait",
             [](auto &side) { return side.copyToPeer(); });
    rows.add("`gpuMemcpyUnifiedAsync`, queueing 4 KiB",
             [](auto &side) { return side.queueUnifiedCopy(); });
    rows.add("`gpuPointerGetAttribute`", [](auto &side) { return side.getPointerAttribute(); });
    rows.add("`gpuStreamGetFlags`", [](auto &side) { return side.getStreamFlags(); });
    rows.add("`gpuStreamGetPriority`", [](auto &side) { return side.getStreamPriority(); });
    rows.add("`gpuStreamGetAttribute`", [](auto &side) { return side.getStreamAttribute(); });
    rows.add("`gpuEventRecordWithFlags`", [](auto &side) { return side.recordEvent(); });
    rows.add("`gpuModuleLaunchCooperativeKernel`, queueing",
             [](auto &side) { return side.queueCooperativeLaunch(); });
}

} // namespace gpuabi::cli::benchmarks
