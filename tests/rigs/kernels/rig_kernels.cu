// The tests' kernels. rig_kernels.h says what each does.
#include "rig_kernels.h"

#include "scaled_add.cu"

namespace {

// Gives false if the host has not answered in time.
__device__ bool askHost(volatile Mailbox *mailbox, unsigned request) {
    __threadfence_system();
    mailbox->request = request;
    __threadfence_system();
    const unsigned long long deadline = nanoseconds() + mailbox->patienceMs * 1'000'000ULL;
    while (mailbox->answered != request) {
        if (nanoseconds() > deadline) {
            return false;
        }
        relax();
    }
    __threadfence_system();
    return true;
}

__device__ bool holdsWhatIsWritten(volatile unsigned *words, unsigned count, unsigned round) {
    for (unsigned i = 0; i < count; ++i) {
        words[i] = BORROWED_WORD(round, i);
    }
    for (unsigned i = 0; i < count; ++i) {
        if (words[i] != BORROWED_WORD(round, i)) {
            return false;
        }
    }
    return true;
}

__device__ MailboxOutcome borrowInRounds(volatile Mailbox *mailbox) {
    for (unsigned round = 0; round < mailbox->rounds; ++round) {
        if (!askHost(mailbox, 2 * round + 1)) {
            return mailboxTimedOut;
        }
        auto *words = static_cast<volatile unsigned *>(mailbox->memory);
        if (words == nullptr) {
            return mailboxGotNoMemory;
        }
        if (!holdsWhatIsWritten(words, mailbox->words, round)) {
            return mailboxReadWrongWords;
        }
        if (!askHost(mailbox, 2 * round + 2)) {
            return mailboxTimedOut;
        }
    }
    return mailboxSucceeded;
}

} // namespace

extern "C" {

__constant__ unsigned addends[addendCount] = INITIAL_ADDENDS;
__device__ unsigned total = initialTotal;

__global__ void addToTotal() {
    if (threadInGrid() == 0) {
        for (const unsigned addend : addends) {
            total += addend;
        }
    }
}

__global__ void __launch_bounds__(boundedThreads)
    boundedIncrement(unsigned *words, unsigned count) {
    // Volatile, or the compiler would do without it.
    __shared__ volatile unsigned staging[boundedSharedBytes / sizeof(unsigned)];
    const unsigned i = threadInGrid();
    if (i < count) {
        staging[threadInBlock()] = words[i];
        words[i] = staging[threadInBlock()] + 1;
    }
}

__global__ void reverseInBlock(unsigned *words, unsigned times) {
    __shared__ unsigned exchange[1024];
    const unsigned opposite = blockDim.x * blockDim.y * blockDim.z - 1 - threadInBlock();
    for (unsigned time = 0; time < times; ++time) {
        if (time > 0) {
            __syncthreads();
        }
        exchange[threadInBlock()] = words[threadInGrid()];
        __syncthreads();
        words[threadInGrid()] = exchange[opposite];
    }
}

__global__ void borrowMemory(volatile Mailbox *mailbox) {
    const MailboxOutcome outcome = borrowInRounds(mailbox);
    __threadfence_system();
    mailbox->outcome = outcome;
}

} // extern "C"
