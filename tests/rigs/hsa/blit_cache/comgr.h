// Reads and fills the objects of comgr, the library with which HIP compiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <dlfcn.h>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rig::hsa {

// What is declared here is the same in comgr 2 and 3.
class Comgr {
public:
    enum class Action : std::uint64_t {};
    enum class DataSet : std::uint64_t {};
    enum class Language : std::uint32_t { None, OpenCl1, OpenCl2 };
    enum class FileKind : std::uint32_t { Source = 1, Executable = 8 };

    struct File {
        FileKind kind;
        std::string name;
        std::string bytes;
    };

    static constexpr int success = 0;
    using DoAction = int (*)(std::uint32_t step, Action, DataSet inputs, DataSet outputs);

    // Finds the one that HIP has loaded, and loads none.
    static std::optional<Comgr> findLoaded();

    DoAction doAction() const { return function<DoAction>("amd_comgr_do_action"); }

    Language languageOf(Action action) const;
    // Returns the action's target and options, one to a line.
    std::string settingsOf(Action action) const;
    std::vector<File> filesIn(DataSet set) const;
    // Leaves out an empty file, such as a quiet build's log, since comgr cannot be given one.
    void add(DataSet set, const File &file) const;

private:
    explicit Comgr(void *library) : library_(library, dlclose) {}

    template <typename Function>
    Function function(const char *name) const {
        return reinterpret_cast<Function>(dlsym(library_.get(), name));
    }

    template <typename... Arguments>
    void call(const char *name, Arguments... arguments) const;
    template <typename... Arguments>
    std::string bytesFrom(const char *name, Arguments... arguments) const;
    template <typename... Arguments>
    std::string textFrom(const char *name, Arguments... arguments) const;

    class Data;

    std::unique_ptr<void, int (*)(void *)> library_;
};

} // namespace rig::hsa
