#include "base/os/temporary_folder.hpp"

#include "base/error.hpp"
#include "base/os/files.hpp"
#include "base/settings.hpp"

#include <ftw.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace gpuabi {

// A TMPDIR that cannot be used is skipped, as the compilers do. Batch jobs often inherit such a
// one.
TemporaryFolder::TemporaryFolder() {
    for (const char *parent : {environmentValue("TMPDIR"), "/tmp"}) {
        if (parent != nullptr && *parent != 0) {
            path_ = concat(absolutePath(parent), "/gpuabi-XXXXXX");
            if (mkdtemp(path_.data()) != nullptr) {
                return;
            }
        }
    }
    fail(gpuErrorOperatingSystem, "cannot write \"", path_,
         "\": ", std::generic_category().message(errno),
         ". Set TMPDIR to a folder with room for the compiler's files.");
}

TemporaryFolder::~TemporaryFolder() {
    const auto removeOne = [](const char *path, const struct stat *, int, FTW *) {
        std::remove(path);
        return 0;
    };
    nftw(path_.c_str(), removeOne, 1, FTW_DEPTH | FTW_PHYS);
}

} // namespace gpuabi
