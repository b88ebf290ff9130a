// The interface between the library and code that was compiled for host devices, which is a shared
// object. src/cc/cpu writes these structures, and src/host/module reads them.
//
// A thread's code is cut into regions at the places where it waits for other threads. The library
// decides who may go on, and then calls a region, which is a loop over consecutive threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace gpuabi::host_code {

// Programs hold such code, so the library must go on reading each version that was released.
inline constexpr std::uint64_t version = 1;
// The one symbol that the shared object exports, which is a Module.
inline constexpr const char *moduleSymbol = "gpuabi_module";
// A variable whose name starts with this gives that name to the kernel or variable it points to.
inline constexpr const char *aliasPrefix = "gpuabi_named_";

inline constexpr unsigned mostThreadsPerBlock = 1024;
inline constexpr unsigned mostSharedBytes = 48 << 10;
inline constexpr unsigned warpSize = 32;
inline constexpr unsigned computeCapability = 70;

using Extent = std::array<std::uint32_t, 3>;

// The extra elements keep rows from falling into the same sets of the CPU's cache.
inline constexpr std::size_t rowLength = mostThreadsPerBlock + 16;
using Row = std::array<std::uint32_t, rowLength>;
inline constexpr unsigned mostKeys = 16;

// What a block's threads keep while they wait, with an element for each thread in each row. The
// kernel's own rows follow these.
struct alignas(64) Rows {
    Row sites; // The index of the Site at which the thread waits, or 0 if it has ended.
    Row masks;
    Row values;
    Row lanes;
    Row results;
    // A key is a value that is likely to be the same in all threads, such as a loop's counter. One
    // call of a region runs only threads whose keys agree, so that it can treat them as constants.
    std::array<Row, mostKeys> keys;
};

// The consecutive threads that one call of a region is to run. The region does not change it.
struct Span {
    Extent firstThread;
    Extent blockIdx;
    Extent blockDim;
    Extent gridDim;
    std::uint32_t firstRank;
    std::uint32_t endRank;
    std::array<std::uint32_t, mostKeys> keys;
};

enum class Outcome : std::uint32_t {
    finished,
    assertionFailed,
    trapped,
    // Only the library gives the rest.
    deadlocked,
    notCooperative,
    outOfMemory,
};

// The running thread, for functions that were not inlined into a region.
struct Thread {
    void *otherStack; // This belongs to `leave`.
    Extent index;
    std::uint32_t rank;
    const Span *span;
    Rows *rows;
    Outcome outcome;
    std::uint32_t isCooperative;
    // Returns to the scheduler at once. A fiber that waits is later resumed from this call.
    void (*leave)(Thread *);
    int (*print)(const Thread *, const char *format, const std::byte *arguments);
    void (*reportAssertion)(const Thread *, const char *text, const char *file, unsigned line,
                            const char *function);
    std::int64_t (*clock)(const Thread *);
};

using Region = void (*)(const Span *, Thread *, const std::byte *arguments, Rows *,
                        std::byte *locals);

enum class Wait : std::uint64_t {
    barrier,
    vote, // A barrier that counts `values`.
    grid,
    ballot,
    shuffle,
    // At the rest a warp's lanes go on in the order of the code, so that they stay in step.
    activeMask,
    step,
    sleep,
};

// All members of the tables have 64 bits.
struct Site {
    Region resume; // It is null if the thread is a fiber.
    Wait wait;
    std::uint64_t order; // It grows with the site's position in the source, after inlining.
    std::uint64_t keys;  // It has a bit for each key that the region reads.
};

enum class Kind : std::uint64_t { other, integer, real, pointer, aggregate };

struct Parameter {
    std::uint64_t offset;
    std::uint64_t bytes;
    Kind kind;
    Kind pointeeKind;
    std::uint64_t pointeeBytes; // It is 0 unless the parameter is known to point to numbers.
};

struct Kernel {
    const char *name;
    Region start;
    std::uint64_t parameterCount;
    const Parameter *parameters;
    std::uint64_t argumentBytes;
    std::uint64_t argumentAlignment;
    std::uint64_t mostThreads;
    std::uint64_t sharedBytes;
    std::uint64_t waits;      // If it is 0, `start` runs each thread to its end and needs no Rows.
    std::uint64_t usesFibers; // Its waits call `leave`, and `start` must run one thread at a time.
    std::uint64_t ownRowBytes;
    std::uint64_t localBytes; // Each thread has this much of `locals`.
    std::uint64_t localAlignment;
};

struct Variable {
    const char *name;
    std::byte *address;
    std::uint64_t bytes;
};

struct Module {
    std::uint64_t version;
    std::uint64_t needsAvx2;
    std::uint64_t prints;
    std::uint64_t allocates;
    const Site *sites;
    std::uint64_t kernelCount;
    const Kernel *kernels;
    std::uint64_t variableCount;
    const Variable *variables;
};

// Code uses AVX2 and FMA if the machine that builds it has them. It does not use -march=native, so
// that nodes with different CPUs can share it and Valgrind can run it.
inline bool hasAvx2() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

// With these, Clang makes the shared object from the bitcode that src/cc/cpu has written. It does
// not link the C++ library, since loading the system's would stop a newer HIP from loading. The IR
// says for each operation whether it may be fused. In a loop whose rounds are promised to be
// independent, LLVM would group interleaved accesses without regard to their order within a round.
inline std::vector<std::string> backEndFlags(const std::string &bitcodeFile, int optimization) {
    std::vector<std::string> flags{"-O" + std::to_string(optimization),
                                   "-fno-fast-math",
                                   "-ffp-contract=on",
                                   "-mllvm=-enable-interleaved-mem-accesses=false",
                                   "-fPIC",
                                   "-fno-lto",
                                   "-fno-sanitize=all",
                                   "-Wno-override-module",
                                   "-shared",
                                   "-nodefaultlibs",
                                   "-Wl,-z,defs,-z,noexecstack,-z,norelro",
                                   bitcodeFile,
                                   "-lm",
                                   "-lc",
                                   "-lgcc"};
    if (hasAvx2()) {
        flags.insert(flags.begin(), {"-mavx2", "-mfma"});
    }
    return flags;
}

} // namespace gpuabi::host_code
