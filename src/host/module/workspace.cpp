#include "host/module/workspace.hpp"

#include "base/error.hpp"
#include "base/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace gpuabi::host {
namespace {

[[noreturn]] void failToWrite(const std::string &path) {
    fail(gpuErrorOperatingSystem, "cannot write \"", path,
         "\": ", std::generic_category().message(errno),
         ". Set TMPDIR to a folder with room for the compiler's files.");
}

} // namespace

std::string Workspace::pathOf(std::string_view name) const {
    return concat(folder_.path(), "/", name);
}

std::string Workspace::write(std::string_view name, std::string_view text) const {
    for (std::size_t end = name.find('/'); end != name.npos; end = name.find('/', end + 1)) {
        mkdir(pathOf(name.substr(0, end)).c_str(), S_IRWXU);
    }
    std::string path = pathOf(name);
    const Descriptor file(
        open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!file && (errno == EEXIST || errno == ENOTDIR || errno == ENAMETOOLONG)) {
        fail(gpuErrorInvalidValue, "no file can be named \"", path,
             "\" beside the others. Give the header another name.");
    }
    if (!file) {
        failToWrite(path);
    }
    errno = EFBIG; // A write beyond `ulimit -f` is refused without a system call to set errno.
    if (!writeWhole(file, text)) {
        failToWrite(path);
    }
    return path;
}

} // namespace gpuabi::host
