// Chooses what a program does. The scheduler orders it, and the model says what must come of it.
#include "generator.hpp"

#include "scheduler.hpp"

#include <array>

namespace programs {
namespace {

using Kind = Buffer::Kind;

constexpr std::size_t mostThreads = 4;
constexpr std::size_t eventsPerDevice = 3;
// Few buffers, so that most steps depend on recent ones.
constexpr std::size_t buffersPerDevice = 3;
constexpr std::size_t smallBytes = std::size_t{16} << 10;
// A staged copy of more than 3 MiB has more pieces than its lane has slots.
constexpr std::size_t largeBytes = std::size_t{5} << 20;
constexpr std::size_t smallMoves = 200;
constexpr std::size_t largeMoves = 40;

Program outline(Dice &dice, int deviceCount) {
    Program program;
    program.threadCount = dice.between(1, mostThreads);
    program.startsCold = dice.oneIn(8);
    for (int device = 0; device < deviceCount; ++device) {
        using enum Stream::Kind;
        for (const auto kind : {null, perThread, blocking, nonBlocking, nonBlocking}) {
            if (kind == null || !dice.oneIn(3)) {
                program.streams.push_back({kind, device, dice.below(program.threadCount)});
            }
        }
        program.eventDevices.insert(program.eventDevices.end(), eventsPerDevice, device);
    }
    return program;
}

class Generator {
public:
    Generator(std::uint64_t seed, const Links &links)
        : deviceCount_(static_cast<int>(links.size())), dice_(seed), isLarge_(dice_.oneIn(12)),
          program_(outline(dice_, deviceCount_)), scheduler_(program_, dice_, deviceCount_),
          model_(links) {}

    Program generate() && {
        while (live_.size() < (isLarge_ ? 1 : buffersPerDevice) * deviceCount_ + 1) {
            nextTurn();
            allocate();
        }
        for (std::size_t left = isLarge_ ? largeMoves : smallMoves; left > 0; --left) {
            nextTurn();
            makeMove();
        }
        while (!live_.empty()) {
            nextTurn();
            check(wholeOf(live_.back()));
            free(live_.back());
        }
        for (int owner = 0; owner < deviceCount_; ++owner) {
            while (!model_.peersOf(owner).empty()) {
                disable(model_.peersOf(owner).front(), owner);
            }
            listPeers(owner);
        }
        return std::move(program_);
    }

private:
    // Mostly by the stream's usual thread, since taking turns at a stream orders the threads.
    void nextTurn() {
        stream_ = dice_.below(program_.streams.size());
        const Stream &stream = program_.streams[stream_];
        const bool isLent = stream.kind != Stream::Kind::perThread && dice_.oneIn(8);
        thread_ = isLent ? dice_.below(program_.threadCount) : stream.thread;
    }

    void makeMove() {
        struct Move {
            std::size_t weight;
            void (Generator::*make)();
        };
        constexpr std::array<Move, 9> moves{{{42, &Generator::copy},
                                             {10, &Generator::fill},
                                             {5, &Generator::writePart},
                                             {9, &Generator::checkPart},
                                             {8, &Generator::pause},
                                             {9, &Generator::record},
                                             {2, &Generator::renew},
                                             {8, &Generator::replaceBuffer},
                                             {7, &Generator::callOnPeers}}};
        std::size_t percentile = dice_.below(100);
        const auto *move = moves.begin();
        for (; percentile >= move->weight; ++move) {
            percentile -= move->weight;
        }
        (this->*move->make)();
    }

    void copy() {
        const BufferId target = dice_.among(live_);
        BufferId source = target;
        while (source == target) {
            source = dice_.among(live_);
        }
        const gpuExtent extent = extentWithin(std::min(bytesOf(target), bytesOf(source)), 3);
        const Form form = anyForm();
        const Copy copy{place(target, extent), place(source, extent), form, streamFor(form)};
        model_.apply(copy);
        if (copy.target.rowCount() == 1 && kindOf(target) != Kind::pageable &&
            kindOf(source) != Kind::pageable && dice_.oneIn(2)) {
            scheduler_.add(thread_, PeerCopy{copy, anyNaming()});
        } else {
            scheduler_.add(thread_, copy);
        }
    }

    void fill() {
        const BufferId target = dice_.among(live_);
        if (kindOf(target) != Kind::pageable) {
            // Half at most, since a misplaced copy does not show among equal bytes.
            const Region region = place(target, extentWithin(bytesOf(target) / 2, 1));
            const Form form = anyForm();
            const Fill fill{region, static_cast<std::uint8_t>(dice_.word()), form, streamFor(form)};
            model_.apply(fill);
            scheduler_.add(thread_, fill);
        }
    }

    void writePart() { write(anyRow()); }
    void checkPart() { check(anyRow()); }

    void pause() { scheduler_.add(thread_, Pause{stream_, dice_.between(100, 2000)}); }
    void record() { scheduler_.addRecord(thread_, stream_); }

    void renew() {
        if (program_.streams[stream_].isCreated() && dice_.oneIn(2)) {
            scheduler_.add(thread_, RenewStream{stream_});
        } else {
            scheduler_.add(thread_, RenewEvent{dice_.below(program_.eventDevices.size())});
        }
    }

    // Without the check, the free also meets writes that are still queued.
    void replaceBuffer() {
        const BufferId buffer = dice_.among(live_);
        if (dice_.oneIn(2)) {
            check(wholeOf(buffer));
        }
        free(buffer);
        // The same stream may get the same memory at once, and another must not.
        if (dice_.oneIn(2)) {
            nextTurn();
        }
        allocate();
    }

    void callOnPeers() {
        const int accessor = anyDevice();
        const int owner = anyDevice();
        if (dice_.oneIn(3)) {
            disable(accessor, owner);
        } else {
            const EnablePeer enable{owner, anyNaming(), model_.enable(accessor, owner)};
            scheduler_.addPeerCall(thread_, accessor, owner, enable);
        }
        listPeers(anyDevice());
    }

    void disable(int accessor, int owner) {
        const DisablePeer disable{owner, anyNaming(), model_.disable(accessor, owner)};
        scheduler_.addPeerCall(thread_, accessor, owner, disable);
    }

    void listPeers(int owner) {
        const ListPeers list{owner, anyNaming(), model_.peersOf(owner)};
        scheduler_.addPeerCall(thread_, anyDevice(), owner, list);
    }

    void allocate() {
        constexpr std::array rarer{Kind::managed, Kind::pinned, Kind::pinned, Kind::registered,
                                   Kind::pageable};
        const Kind kind = dice_.oneIn(3) ? dice_.among(rarer) : Kind::device;
        const std::size_t most = isLarge_ ? largeBytes : smallBytes;
        const std::size_t bytes = dice_.between(most * 3 / 4, most);
        if ((kind == Kind::device || kind == Kind::pinned) && dice_.oneIn(2)) {
            live_.push_back(declare({kind, program_.streams[stream_].device, bytes}));
            pooled_.push_back(live_.back());
            scheduler_.add(thread_, AllocateInStream{live_.back(), stream_});
        } else {
            live_.push_back(newBuffer({kind, anyDevice(), bytes}));
        }
        write(wholeOf(live_.back()));
    }

    BufferId declare(const Buffer &buffer) {
        program_.buffers.push_back(buffer);
        model_.allocate(buffer.bytes);
        return program_.buffers.size() - 1;
    }

    BufferId newBuffer(const Buffer &buffer) {
        const BufferId id = declare(buffer);
        scheduler_.add(thread_, Allocate{id});
        return id;
    }

    void free(BufferId buffer) {
        std::erase(live_, buffer);
        const bool canBeQueued = std::erase(pooled_, buffer) > 0 || kindOf(buffer) == Kind::device;
        if (!canBeQueued || dice_.oneIn(2)) {
            scheduler_.add(thread_, Free{buffer});
        } else {
            scheduler_.add(thread_, FreeInStream{buffer, stream_});
        }
    }

    // The CPU reaches device memory through a pageable buffer, which is freed straight away.
    void write(const Region &row) {
        if (kindOf(row.buffer) != Kind::device) {
            storeNoise(row);
            return;
        }
        const Region spare = newSpareFor(row);
        storeNoise(spare);
        queueCopy(row, spare);
        free(spare.buffer);
    }

    void check(const Region &row) {
        if (kindOf(row.buffer) != Kind::device) {
            compare(row);
            return;
        }
        const Region spare = newSpareFor(row);
        queueCopy(spare, row);
        compare(spare);
        free(spare.buffer);
    }

    Region newSpareFor(const Region &row) {
        return wholeOf(newBuffer({Kind::pageable, anyDevice(), row.extent.width}));
    }

    void storeNoise(const Region &row) {
        Store store{row.buffer, row.offset, dice_.noise(row.extent.width)};
        model_.apply(store);
        scheduler_.add(thread_, std::move(store));
    }

    void compare(const Region &row) {
        scheduler_.add(thread_, Compare{row.buffer, row.offset, model_.contentsOf(row)});
    }

    void queueCopy(const Region &target, const Region &source) {
        const Copy copy{target, source, Form::queued, stream_};
        model_.apply(copy);
        scheduler_.add(thread_, copy);
    }

    // It leaves room for the padding that place() adds.
    gpuExtent extentWithin(std::size_t bytes, std::size_t mostLayers) {
        if (!dice_.oneIn(3)) {
            return {widthUpTo(bytes), 1, 1};
        }
        const std::size_t height = dice_.between(1, 6);
        const std::size_t depth = dice_.between(1, mostLayers);
        return {widthUpTo(bytes / ((height + 1) * depth)), height, depth};
    }

    // Short and nearly full ones are the likeliest to take paths of their own.
    std::size_t widthUpTo(std::size_t most) {
        constexpr std::size_t margin = 64;
        const std::array widths{dice_.between(1, margin), dice_.between(1, most),
                                dice_.between(1, most), most - dice_.below(margin)};
        return dice_.among(widths);
    }

    Region place(BufferId buffer, const gpuExtent &extent) {
        Region region{buffer, 0, extent, extent.width, extent.height};
        if (region.rowCount() > 1) {
            region.rowsPerLayer += dice_.below(2);
            const std::size_t widest = bytesOf(buffer) / (region.rowsPerLayer * extent.depth);
            region.pitch = dice_.oneIn(4) ? extent.width : dice_.between(extent.width, widest);
        }
        region.offset = dice_.between(0, bytesOf(buffer) - region.end());
        return region;
    }

    Region anyRow() {
        const BufferId buffer = dice_.among(live_);
        return place(buffer, {dice_.between(bytesOf(buffer) / 2, bytesOf(buffer)), 1, 1});
    }

    StreamId streamFor(Form form) {
        return form == Form::queued ? stream_
                                    : scheduler_.nullStreamOf(program_.streams[stream_].device);
    }

    Form anyForm() { return dice_.oneIn(8) ? Form::waiting : Form::queued; }
    Naming anyNaming() { return dice_.oneIn(2) ? Naming::devices : Naming::contexts; }
    int anyDevice() { return static_cast<int>(dice_.below(deviceCount_)); }

    [[nodiscard]] Kind kindOf(BufferId id) const { return program_.buffers[id].kind; }
    [[nodiscard]] std::size_t bytesOf(BufferId id) const { return program_.buffers[id].bytes; }
    [[nodiscard]] Region wholeOf(BufferId id) const { return Region::row(id, 0, bytesOf(id)); }

    int deviceCount_;
    Dice dice_;
    bool isLarge_;
    Program program_;
    Scheduler scheduler_;
    Model model_;
    std::vector<BufferId> live_;
    std::vector<BufferId> pooled_;
    // Whose turn it is.
    ThreadId thread_ = 0;
    StreamId stream_ = 0;
};

} // namespace

Program generate(std::uint64_t seed, const Links &links) {
    return Generator(seed, links).generate();
}

} // namespace programs
