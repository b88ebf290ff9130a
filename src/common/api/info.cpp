#include "api/boundary.hpp"
#include "api/startup.hpp"

using namespace gpuabi;

namespace {

const char *textOrNull(const std::optional<std::string> &text) {
    return text ? text->c_str() : nullptr;
}

std::vector<gpuBackendInfo> backends() {
    std::vector<gpuBackendInfo> infos;
    for (const backend::Outcome &outcome : startup().backends) {
        const auto kind = static_cast<gpuBackend_t>(infos.size());
        const backend::Driver *driver = outcome.driver.get();
        const bool hasLibrary = driver != nullptr && !outcome.candidates.empty();
        infos.push_back({
            .size = sizeof(gpuBackendInfo),
            .backend = kind,
            .state = outcome.state,
            .name = backendName(kind),
            .library = hasLibrary ? outcome.candidates.back().path.c_str() : "",
            .reason = outcome.reason.c_str(),
            .version = driver ? driver->version : 0,
            .deviceCount = driver ? DeviceList::countOn(*driver, startup().partsPerGpu) : 0,
        });
    }
    return infos;
}

std::vector<gpuLibraryInfo> libraries() {
    std::vector<gpuLibraryInfo> infos;
    for (std::size_t kind = 0; kind < backend::kindCount; ++kind) {
        for (const auto &[path, refusal] : startup().backends[kind].candidates) {
            infos.push_back({sizeof(gpuLibraryInfo), path.c_str(),
                             refusal.empty() ? nullptr : refusal.c_str(),
                             static_cast<gpuBackend_t>(kind), 0});
        }
    }
    return infos;
}

std::vector<gpuSettingInfo> settings() {
    std::vector<gpuSettingInfo> infos;
    for (const auto &[description, value, problem] : startup().settings) {
        infos.push_back({sizeof(gpuSettingInfo), description.name, textOrNull(value),
                         description.defaultValue, description.accepts, description.help,
                         textOrNull(problem)});
    }
    return infos;
}

template <class Info>
gpuError_t getCount(const char *name, int *count, std::vector<Info> (*list)()) {
    return guard(name, [&] { required(count) = static_cast<int>(list().size()); });
}

template <class Info>
gpuError_t getInfo(const char *name, Info *info, int index, std::vector<Info> (*list)()) {
    return guard(name, [&] {
        const std::size_t size = required(info).size;
        if (size < sizeof(Info)) {
            fail(gpuErrorInvalidValue, "the struct's size field is ", size,
                 ". Set it to sizeof the struct.");
        }
        const std::vector<Info> infos = list();
        if (static_cast<std::size_t>(index) >= infos.size()) {
            fail(gpuErrorInvalidValue, "there is no entry ", index, ". Stay below the count, ",
                 infos.size(), ".");
        }
        *info = infos[index];
    });
}

} // namespace

gpuError_t gpuGetBackendCount(int *count) {
    return getCount(__func__, count, backends);
}

gpuError_t gpuGetBackendInfo(gpuBackendInfo *info, int index) {
    return getInfo(__func__, info, index, backends);
}

gpuError_t gpuGetLibraryCount(int *count) {
    return getCount(__func__, count, libraries);
}

gpuError_t gpuGetLibraryInfo(gpuLibraryInfo *info, int index) {
    return getInfo(__func__, info, index, libraries);
}

gpuError_t gpuGetSettingCount(int *count) {
    return getCount(__func__, count, settings);
}

gpuError_t gpuGetSettingInfo(gpuSettingInfo *info, int index) {
    return getInfo(__func__, info, index, settings);
}
