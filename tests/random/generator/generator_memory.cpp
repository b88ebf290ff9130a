// The generator's moves on buffers.
#include "generator.hpp"

#include <array>

namespace programs {
namespace {

// There are few buffers, so that most steps depend on recent ones.
constexpr std::size_t buffersPerDevice = 3;
constexpr std::size_t buffersPerThread = 5;
constexpr std::size_t tinyBytes = std::size_t{2} << 10;
constexpr std::size_t smallBytes = std::size_t{16} << 10;
// A staged copy of more than 3 MiB has more pieces than its staging buffer has slots.
constexpr std::size_t largeBytes = std::size_t{5} << 20;
constexpr std::size_t mostLoans = 2;

} // namespace

void Generator::replenish() {
    const std::size_t wanted = program_.threadsKeepApart
                                   ? buffersPerThread
                                   : (isLarge_ ? 1 : buffersPerDevice) * machine_.deviceCount() + 1;
    while (countKept(buffers_) < wanted) {
        allocate();
        if (!program_.threadsKeepApart) {
            nextTurn();
        }
    }
}

void Generator::allocate() {
    const std::size_t most = isLarge_                    ? largeBytes
                             : program_.threadsKeepApart ? tinyBytes
                                                         : smallBytes;
    const std::size_t bytes = dice_.between(most * 3 / 4, most);
    const ContextId context = program_.threadsKeepApart ? dice_.among(players_[thread_].contexts)
                                                        : dice_.below(program_.contexts.size());
    const Buffer::Kind kind = anyKind(context);
    BufferId id = 0;
    if ((kind == Buffer::Kind::device || kind == Buffer::Kind::pinned) &&
        mix_.has(Operation::pools) && dice_.oneIn(2)) {
        id = declare({kind, streamContext(), bytes});
        pooled_.push_back(id);
        scheduler_.add(thread_, AllocateInStream{id, stream_});
    } else {
        id = newBuffer({kind, context, bytes});
    }
    buffers_.push_back({id, thread_, {}});
    write(shapes_.whole(id));
}

// On HIP 5, some streams cannot use another process's memory. NVIDIA's driver opens it in only one
// context of a GPU.
Buffer::Kind Generator::anyKind(ContextId context) {
    using enum Buffer::Kind;
    const auto [owner, isPrimary] = program_.contexts[context];
    const bool mayOpen = machine_.backendOf(owner) == gpuBackendCuda
                             ? isPrimary && machine_.firstPartOf(owner) == owner
                             : !machine_.runsHip5(owner);
    if (mix_.has(Operation::ipc) && mayOpen && dice_.oneIn(12)) {
        return imported;
    }
    constexpr std::array rarer{managed, pinned, pinned, registered, pageable, pageable};
    return dice_.oneIn(3) ? dice_.among(rarer) : device;
}

BufferId Generator::declare(const Buffer &buffer) {
    program_.buffers.push_back(buffer);
    model_.allocate(buffer.bytes);
    return program_.buffers.size() - 1;
}

BufferId Generator::newBuffer(const Buffer &buffer) {
    const BufferId id = declare(buffer);
    scheduler_.add(thread_, Allocate{id});
    return id;
}

// Without the check, the free also meets writes that are still queued.
void Generator::replaceBuffer() {
    const BufferId buffer = dice_.among(withinReach(buffers_));
    if (dice_.oneIn(2)) {
        check(shapes_.whole(buffer));
    }
    free(buffer);
    // The same stream may get the same memory at once, and another must not.
    if (dice_.oneIn(2)) {
        allocate();
    }
}

// Ends all that needs the buffer, and gives it no more work.
void Generator::release(BufferId buffer) {
    const auto endDependents = [&](const KeptList &list, void (Generator::*end)(std::size_t)) {
        for (const Kept &kept : KeptList(list)) {
            if (std::ranges::count(kept.needs, buffer) > 0) {
                (this->*end)(kept.id);
            }
        }
    };
    endDependents(graphs_, &Generator::destroyGraph);
    endDependents(plans_, &Generator::destroyPlan);
    endDependents(loans_, &Generator::recall);
    forget(buffers_, buffer);
}

void Generator::free(BufferId buffer) {
    release(buffer);
    const bool canBeQueued =
        std::erase(pooled_, buffer) > 0 || kindOf(buffer) == Buffer::Kind::device;
    if (canBeQueued && mix_.has(Operation::pools) && dice_.oneIn(2)) {
        scheduler_.add(thread_, FreeInStream{buffer, stream_});
    } else {
        scheduler_.add(thread_, Free{buffer});
    }
}

void Generator::writeOrCheck() {
    const Region row = shapes_.longRow(dice_.among(withinReach(buffers_)));
    dice_.oneIn(3) ? write(row) : check(row);
}

// The CPU reaches device memory through a pageable buffer, which is freed straight away.
void Generator::write(const Region &row) {
    if (!program_.buffers[row.buffer].isOnDevice()) {
        return storeNoise(row);
    }
    const Region spare =
        shapes_.whole(newBuffer({Buffer::Kind::pageable, streamContext(), row.extent.width}));
    storeNoise(spare);
    submit(Copy{row, spare}, Form::queued);
    free(spare.buffer);
}

void Generator::check(const Region &row) {
    if (!program_.buffers[row.buffer].isOnDevice()) {
        return compare(row);
    }
    const Region spare =
        shapes_.whole(newBuffer({Buffer::Kind::pageable, streamContext(), row.extent.width}));
    submit(Copy{spare, row}, Form::queued);
    compare(spare);
    free(spare.buffer);
}

void Generator::storeNoise(const Region &row) {
    Store store{row.buffer, row.offset, dice_.noise(row.extent.width)};
    model_.apply(store);
    scheduler_.add(thread_, std::move(store));
}

void Generator::compare(const Region &row) {
    scheduler_.add(thread_, Compare{row.buffer, row.offset, model_.contentsOf(row)});
}

// The second process records the stream's event, which it can do only within that back end. It
// keeps to one context of each GPU, since NVIDIA's driver opens its memory in no second one.
void Generator::lend() {
    Buffers lendable = withinReach(buffers_);
    std::erase_if(lendable, [this](BufferId id) { return kindOf(id) != Buffer::Kind::device; });
    if (lendable.empty()) {
        return;
    }
    if (countKept(loans_) >= mostLoans) {
        recall(dice_.among(withinReach(loans_)));
    }
    const int other = anyDevice();
    const bool isAlike = machine_.backendOf(other) == machine_.backendOf(streamDevice());
    const Region row = shapes_.rowUpTo(dice_.among(lendable), mostLentBytes);
    const Store store{row.buffer, row.offset, dice_.noise(row.extent.width)};
    const LoanId loan = program_.loans.size();
    program_.loans.push_back({row, stream_, machine_.firstPartOf(isAlike ? other : streamDevice()),
                              model_.contentsOf(row), store.bytes});
    model_.apply(store);
    scheduler_.add(thread_, Lend{loan});
    loans_.push_back({loan, thread_, {row.buffer}});
}

void Generator::recall(LoanId loan) {
    forget(loans_, loan);
    scheduler_.add(thread_, Recall{loan});
}

} // namespace programs
