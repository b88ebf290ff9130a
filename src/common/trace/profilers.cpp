#include "trace/profilers.hpp"

#include "base/log.hpp"
#include "base/os/shared_library.hpp"
#include "base/settings.hpp"

#include <dlfcn.h>

namespace gpuabi {
namespace {

// The push and pop functions of NVTX and of ROCTx have the same types.
struct Ranges {
    int (*push)(const char *name) = nullptr;
    int (*pop)() = nullptr;

    explicit operator bool() const { return push != nullptr && pop != nullptr; }
};

// NVTX has no library to link. A profiler names its own library in an environment variable, and
// each user of NVTX gives that library tables of slots, which it fills with its functions. This
// namespace implements version 3 of that protocol.
namespace nvtx {

using Function = void (*)();
using GetExportTable = const void *(*)(std::uint32_t id);
using Initialize = int (*)(GetExportTable);

constexpr std::uint32_t version = 3;
constexpr std::uint32_t callbacksTable = 1;
constexpr std::uint32_t versionTable = 3;

// The index is the module, from 1: core, CUDA, OpenCL, CUDA's runtime, domains and synchronization.
constexpr std::array<unsigned, 7> slotCounts{0, 16, 9, 15, 7, 16, 7};
constexpr std::size_t coreModule = 1;
constexpr std::size_t rangePushSlot = 9;
constexpr std::size_t rangePopSlot = 11;

struct Module {
    std::array<Function, 16> slots;
    std::array<Function *, 17> table; // Its first and last entries are null.
};

std::array<Module, slotCounts.size()> modules;

int getModuleTable(unsigned id, Function ***table, unsigned *size) {
    if (id == 0 || id >= modules.size()) {
        return 0;
    }
    Module &module = modules[id];
    for (std::size_t slot = 1; slot < slotCounts[id]; ++slot) {
        module.table[slot] = &module.slots[slot];
    }
    if (table != nullptr) {
        *table = module.table.data();
    }
    if (size != nullptr) {
        *size = slotCounts[id];
    }
    return 1;
}

const void *getExportTable(std::uint32_t id) {
    static constexpr struct {
        std::size_t size;
        decltype(&getModuleTable) get;
    } callbacks{sizeof callbacks, getModuleTable};
    static constexpr struct {
        std::size_t size;
        std::uint32_t version;
        std::uint32_t reserved;
        void (*setToolVersion)(std::uint32_t);
    } versions{sizeof versions, version, 0, [](std::uint32_t) {}};
    if (id == callbacksTable) {
        return &callbacks;
    }
    return id == versionTable ? &versions : nullptr;
}

void *entryOfTool() {
    const char *path = environmentValue("NVTX_INJECTION64_PATH");
    if (path == nullptr || *path == '\0') {
        return dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject");
    }
    try {
        SharedLibrary tool(path);
        void *entry = tool.symbol("InitializeInjectionNvtx2");
        tool.keepLoaded(entry != nullptr);
        if (entry == nullptr) {
            log::write(log::load, path, ": not a tool for NVTX");
        }
        return entry;
    } catch (const Error &error) {
        log::write(log::load, path, ": ", error.what());
        return nullptr;
    }
}

Ranges attach() {
    const auto initialize = reinterpret_cast<Initialize>(entryOfTool());
    if (initialize == nullptr || initialize(getExportTable) == 0) {
        return {};
    }
    const auto &slots = modules[coreModule].slots;
    return {reinterpret_cast<decltype(Ranges::push)>(slots[rangePushSlot]),
            reinterpret_cast<decltype(Ranges::pop)>(slots[rangePopSlot])};
}

} // namespace nvtx

// rocprofv3 preloads the ROCTx library, and rocprof listens to one that the program has loaded.
// Many programs load it anyway, so the tool's own variable tells whether anybody listens.
Ranges attachRoctx() {
    if (!environmentValue("ROCP_TOOL_LIBRARIES") && !environmentValue("ROCTRACER_DOMAIN")) {
        return {};
    }
    return {reinterpret_cast<decltype(Ranges::push)>(dlsym(RTLD_DEFAULT, "roctxRangePushA")),
            reinterpret_cast<decltype(Ranges::pop)>(dlsym(RTLD_DEFAULT, "roctxRangePop"))};
}

// Attaches to the profilers on first use. An entry is empty if there is none of its kind.
const std::array<Ranges, 2> &profilers() noexcept {
    static const std::array<Ranges, 2> attached = [] {
        std::array<Ranges, 2> tools{};
        attempt([&] { tools = {nvtx::attach(), attachRoctx()}; });
        dlerror(); // This clears the error of a failed dlsym, which the program should not see.
        return tools;
    }();
    return attached;
}

class ProfilerRanges final : public Observer {
public:
    void entered(const ApiCall &call) noexcept override { pushProfilerRange(call.name); }
    void left(const ApiCall &) noexcept override { popProfilerRange(); }
};

} // namespace

void pushProfilerRange(const char *name) noexcept {
    for (const Ranges &tool : profilers()) {
        if (tool) {
            tool.push(name);
        }
    }
}

void popProfilerRange() noexcept {
    for (const Ranges &tool : profilers()) {
        if (tool) {
            tool.pop();
        }
    }
}

std::unique_ptr<Observer> makeProfilerRanges() {
    const auto &[nvtx, roctx] = profilers();
    for (const auto &[name, tool] : {std::pair("NVTX", nvtx), std::pair("ROCTx", roctx)}) {
        if (tool) {
            log::write(log::load, "calls are shown as ", name, " ranges");
        }
    }
    return nvtx || roctx ? std::make_unique<ProfilerRanges>() : nullptr;
}

} // namespace gpuabi
