#include "source_file.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace gpuabi::cli::port {
namespace {

/// Passes on the result of a system call, unless that has failed.
template <class Result>
Result check(Result result, const char *failure) {
    if (result < 0) {
        const std::string cause = std::generic_category().message(errno);
        throw FileError(failure + (": " + cause));
    }
    return result;
}

class Descriptor {
public:
    explicit Descriptor(int number) : number_(number) {}
    ~Descriptor() { close(number_); }
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;

    int get() const { return number_; }

private:
    int number_;
};

/// Holds signals back, so that an interrupt leaves no temporary file behind.
class SignalsHeld {
public:
    SignalsHeld() {
        // A write past the limit on file sizes then fails, like one to a full disk.
        std::signal(SIGXFSZ, SIG_IGN);
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &before_);
    }
    ~SignalsHeld() { sigprocmask(SIG_SETMASK, &before_, nullptr); }
    SignalsHeld(const SignalsHeld &) = delete;
    SignalsHeld &operator=(const SignalsHeld &) = delete;

private:
    sigset_t before_{};
};

class TemporaryFile {
public:
    explicit TemporaryFile(const std::filesystem::path &folder)
        : name_(folder / ".gpuabi-port-XXXXXX"),
          file_(check(mkstemp(name_.data()), "cannot make a file in its folder")) {}
    ~TemporaryFile() {
        if (!name_.empty()) {
            unlink(name_.c_str());
        }
    }
    TemporaryFile(const TemporaryFile &) = delete;
    TemporaryFile &operator=(const TemporaryFile &) = delete;

    int descriptor() const { return file_.get(); }

    void moveTo(const std::filesystem::path &path) {
        check(rename(name_.c_str(), path.c_str()), "cannot replace it");
        name_.clear();
    }

private:
    SignalsHeld signalsHeld_;
    std::string name_;
    Descriptor file_;
};

std::string readAll(int file) {
    std::string text;
    std::array<char, 1 << 16> chunk{};
    while (const ssize_t bytes = check(read(file, chunk.data(), chunk.size()), "cannot read it")) {
        const std::string_view part(chunk.data(), bytes);
        if (text.empty() && (part.starts_with("\xFF\xFE") || part.starts_with("\xFE\xFF"))) {
            throw FileError("is UTF-16 or UTF-32: convert it to UTF-8 first");
        }
        if (part.find('\0') != std::string_view::npos) {
            throw FileError("has NUL bytes, so it is binary or UTF-16");
        }
        text += part;
    }
    return text;
}

void writeAll(int file, std::string_view text) {
    while (!text.empty()) {
        text.remove_prefix(check(write(file, text.data(), text.size()), "cannot write it"));
    }
}

/// Access control lists are among the attributes. Security labels are left for the system to set.
void copyExtendedAttributes(const char *from, int to) {
    constexpr const char *failure = "cannot keep its extended attributes";
    fremovexattr(to, "system.posix_acl_access"); // The folder may have handed one down.
    std::string names(XATTR_LIST_MAX, '\0');
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t length = listxattr(from, names.data(), names.size());
    if (length < 0 && errno == ENOTSUP) {
        return;
    }
    names.resize(check(length, failure));
    for (std::size_t start = 0; start < names.size(); start = names.find('\0', start) + 1) {
        const char *name = &names[start];
        if (!std::string_view(name).starts_with("security.")) {
            const ssize_t bytes = check(getxattr(from, name, value.data(), value.size()), failure);
            check(fsetxattr(to, name, value.data(), bytes, 0), failure);
        }
    }
}

bool isSameVersion(const struct stat &one, const struct stat &other) {
    return one.st_ino == other.st_ino && one.st_size == other.st_size &&
           one.st_mtim.tv_sec == other.st_mtim.tv_sec &&
           one.st_mtim.tv_nsec == other.st_mtim.tv_nsec;
}

} // namespace

SourceFile::SourceFile(const std::string &name) {
    // This is checked before opening, which would wait for a pipe's writer or could activate a
    // device.
    check(stat(name.c_str(), &status_), "cannot read it");
    if (!S_ISREG(status_.st_mode)) {
        throw FileError("is not a regular file");
    }
    const Descriptor file(check(open(name.c_str(), O_RDONLY), "cannot read it"));
    text_ = readAll(file.get());
    std::error_code error;
    path_ = std::filesystem::canonical(name, error);
    if (error) {
        throw FileError("cannot find its folder: " + error.message());
    }
}

void SourceFile::requireReplaceable() const {
    // A rename needs only the folder's permission, and root needs none, so the file's own is
    // checked here.
    if ((status_.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) {
        throw FileError("is read-only");
    }
    check(access(path_.c_str(), W_OK), "cannot write it");
    // Writing through the links instead could leave the file half written.
    if (status_.st_nlink > 1) {
        throw FileError("has other hard links, which would keep the old text: apply the diff");
    }
}

void SourceFile::replace(std::string_view text) const {
    requireReplaceable();
    TemporaryFile temporary(path_.parent_path());
    const int file = temporary.descriptor();
    writeAll(file, text);
    check(fchown(file, status_.st_uid, status_.st_gid), "cannot keep its owner and group");
    copyExtendedAttributes(path_.c_str(), file);
    check(fchmod(file, status_.st_mode & ALLPERMS), "cannot keep its mode");
    // A file server may tell of a full disk only now.
    check(fsync(file), "cannot write it");
    struct stat now{};
    if (stat(path_.c_str(), &now) != 0 || !isSameVersion(now, status_)) {
        throw FileError("has changed since it was read");
    }
    temporary.moveTo(path_);
}

} // namespace gpuabi::cli::port
