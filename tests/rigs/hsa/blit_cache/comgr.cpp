#include "comgr.h"

#include "violations.h"

namespace rig::hsa {

template <typename... Arguments>
void Comgr::call(const char *name, Arguments... arguments) const {
    if (const int status = function<int (*)(Arguments...)>(name)(arguments...); status != success) {
        violation("%s gives the status %d to the cache of HIP's own kernels", name, status);
    }
}

// Each such call gives the size first, and then the bytes.
template <typename... Arguments>
std::string Comgr::bytesFrom(const char *name, Arguments... arguments) const {
    std::size_t size = 0;
    call(name, arguments..., &size, static_cast<char *>(nullptr));
    std::string bytes(size, '\0');
    call(name, arguments..., &size, bytes.data());
    return bytes;
}

template <typename... Arguments>
std::string Comgr::textFrom(const char *name, Arguments... arguments) const {
    const std::string bytes = bytesFrom(name, arguments...);
    return bytes.substr(0, bytes.find('\0'));
}

// Owns the reference to a file that the call `maker` gives.
class Comgr::Data {
public:
    template <typename... Arguments>
    Data(const Comgr &comgr, const char *maker, Arguments... arguments) : comgr_(comgr) {
        comgr.call(maker, arguments..., &handle_);
    }
    ~Data() { comgr_.call("amd_comgr_release_data", handle_); }
    Data(const Data &) = delete;
    Data &operator=(const Data &) = delete;

    std::uint64_t handle() const { return handle_; }

private:
    const Comgr &comgr_;
    std::uint64_t handle_ = 0;
};

std::optional<Comgr> Comgr::findLoaded() {
    for (const char *name : {"libamd_comgr.so.3", "libamd_comgr.so.2"}) {
        if (void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
            return Comgr(library);
        }
    }
    return std::nullopt;
}

Comgr::Language Comgr::languageOf(Action action) const {
    Language language = Language::None;
    call("amd_comgr_action_info_get_language", action, &language);
    return language;
}

std::string Comgr::settingsOf(Action action) const {
    std::string settings = textFrom("amd_comgr_action_info_get_isa_name", action);
    std::size_t count = 0;
    call("amd_comgr_action_info_get_option_list_count", action, &count);
    for (std::size_t i = 0; i < count; ++i) {
        settings += '\n' + textFrom("amd_comgr_action_info_get_option_list_item", action, i);
    }
    return settings;
}

// The kinds that come after the executable are archives and bundles, which no OpenCL build has.
std::vector<Comgr::File> Comgr::filesIn(DataSet set) const {
    std::vector<File> files;
    for (FileKind kind = FileKind::Source; kind <= FileKind::Executable;
         kind = FileKind{static_cast<std::uint32_t>(kind) + 1}) {
        std::size_t count = 0;
        call("amd_comgr_action_data_count", set, kind, &count);
        for (std::size_t i = 0; i < count; ++i) {
            const Data data(*this, "amd_comgr_action_data_get_data", set, kind, i);
            files.push_back({kind, textFrom("amd_comgr_get_data_name", data.handle()),
                             bytesFrom("amd_comgr_get_data", data.handle())});
        }
    }
    return files;
}

void Comgr::add(DataSet set, const File &file) const {
    if (file.bytes.empty()) {
        return;
    }
    const Data data(*this, "amd_comgr_create_data", file.kind);
    call("amd_comgr_set_data_name", data.handle(), file.name.c_str());
    call("amd_comgr_set_data", data.handle(), file.bytes.size(), file.bytes.data());
    call("amd_comgr_data_set_add", set, data.handle());
}

} // namespace rig::hsa
