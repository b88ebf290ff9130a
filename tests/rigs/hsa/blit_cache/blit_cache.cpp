#include "blit_cache.h"

#include "comgr.h"
#include "kept_step.h"
#include "machine.h"

#include <algorithm>
#include <link.h>
#include <mutex>
#include <span>
#include <string_view>

namespace rig::hsa {
namespace {

// It is never destroyed, since HIP may still build while the process exits.
const std::optional<Comgr> &loadedComgr() {
    static const auto &comgr = *new std::optional(Comgr::findLoaded());
    return comgr;
}

// A build's last steps name no language, so they belong to the build that the thread began last.
thread_local bool isBuildingBlits = false;

int doActionOnce(std::uint32_t step, Comgr::Action action, Comgr::DataSet inputs,
                 Comgr::DataSet outputs) {
    using enum Comgr::Language;
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): HIP is sent here only if there is one
    const Comgr &comgr = *loadedComgr();
    if (const Comgr::Language language = comgr.languageOf(action); language != None) {
        isBuildingBlits = language == OpenCl1 || language == OpenCl2;
    }
    if (!isBuildingBlits) {
        return comgr.doAction()(step, action, inputs, outputs);
    }
    const KeptStep kept(machine().config.blitCache, step, comgr.settingsOf(action),
                        comgr.filesIn(inputs));
    std::vector<Comgr::File> files = kept.read();
    for (const Comgr::File &file : files) {
        comgr.add(outputs, file);
    }
    if (files.empty()) {
        if (const int status = comgr.doAction()(step, action, inputs, outputs)) {
            isBuildingBlits = false;
            return status;
        }
        files = comgr.filesIn(outputs);
        kept.write(files);
    }
    isBuildingBlits =
        std::ranges::count(files, Comgr::FileKind::Executable, &Comgr::File::kind) == 0;
    return Comgr::success;
}

// HIP looks comgr's functions up by the library's handle, so no preloaded library can come between
// the two. It keeps their addresses in a table among its zero-initialized variables.
int redirectIfHip(dl_phdr_info *object, std::size_t, void *original) {
    if (std::string_view(object->dlpi_name).find("libamdhip64") == std::string_view::npos) {
        return 0;
    }
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
        const Address start = object->dlpi_addr + segment.p_vaddr;
        const Address zeroed = roundUp(start + segment.p_filesz, sizeof(void *));
        if (segment.p_type == PT_LOAD && zeroed < start + segment.p_memsz) {
            const std::span words(reinterpret_cast<void **>(zeroed),
                                  (start + segment.p_memsz - zeroed) / sizeof(void *));
            std::ranges::replace(words, original, reinterpret_cast<void *>(doActionOnce));
        }
    }
    return 0;
}

} // namespace

void cacheBlitBuilds() {
    static std::once_flag once;
    std::call_once(once, [] {
        if (machine().config.blitCache.empty()) {
            return;
        }
        if (const std::optional<Comgr> &comgr = loadedComgr()) {
            dl_iterate_phdr(redirectIfHip, reinterpret_cast<void *>(comgr->doAction()));
        }
    });
}

} // namespace rig::hsa
