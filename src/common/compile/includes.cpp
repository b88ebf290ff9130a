#include "compile/includes.hpp"

#include "base/directives.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

namespace gpuabi {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largestHeader = std::size_t{256} << 20;

// Tells whether an option may bring in files that the scan does not follow, or may depend on this
// node's CPU.
bool isBeyondScan(std::string_view option) {
    const auto mayNameFile = [](std::string_view word) {
        std::error_code error;
        return word.starts_with('@') || word.starts_with("-I") || word.starts_with("-i") ||
               word.starts_with("-B") || word == "native" || fs::exists(word, error);
    };
    const auto isInOption = [option](std::string_view part) {
        return option.find(part) != option.npos;
    };
    return std::ranges::any_of(split(option, "=, \t"), mayNameFile) ||
           std::ranges::any_of(split("/ include profile pch specs config", " "), isInOption);
}

class Scan {
public:
    Scan(const backend::Program &program, const backend::Implied &implied)
        : program_(program), implied_(implied) {}

    // Returns false if a macro names a file, or if a file cannot be read or uses the date or the
    // time.
    bool follow(const backend::SourceFile &root) {
        for (waiting_.push_back(root); !waiting_.empty(); waiting_.pop_front()) {
            const auto &[path, text] = waiting_.front();
            const std::string joined = withLinesJoined(text);
            if (usesClock(joined)) {
                return false;
            }
            for (const auto &[directive, name, isQuoted] : inclusionsIn(joined)) {
                if (!name || !lookFor(*name, isQuoted ? &path : nullptr)) {
                    return false;
                }
            }
        }
        return true;
    }

    std::map<std::string, std::uint64_t> take() && { return std::move(digests_); }

private:
    bool lookFor(std::string_view name, const std::string *includer) {
        const auto visitIn = [&](const std::string &folder) { return visit(pathIn(folder, name)); };
        const bool isInMemory =
            implied_.headers.contains(std::string(name)) ||
            std::ranges::count(program_.headers, name, &backend::SourceFile::name) > 0;
        return (includer == nullptr || visitIn(fs::path(*includer).parent_path())) &&
               (!name.starts_with('/') || visit(name)) &&
               std::ranges::all_of(program_.options.includeFolders, visitIn) &&
               (isInMemory || std::ranges::all_of(implied_.includeFolders, visitIn));
    }

    bool visit(const fs::path &path) {
        std::error_code error;
        if (!tried_.insert(path).second || !fs::exists(path, error) ||
            fs::is_directory(path, error)) {
            return true;
        }
        // Each file is scanned under one path, or a path such as "../a/b.h" could grow for ever. A
        // link to a file keeps its own folder, since that is where its includes are looked for.
        const std::string plain =
            fs::canonical(fs::absolute(path, error).parent_path(), error) / path.filename();
        if (digests_.contains(plain)) {
            digests_[path] = digests_[plain];
            return true;
        }
        std::optional<std::string> text = readWhole(path, largestHeader);
        if (!text || error) {
            return false;
        }
        digests_[path] = digests_[plain] = std::hash<std::string>()(*text);
        waiting_.push_back({plain, std::move(*text)});
        return true;
    }

    const backend::Program &program_;
    const backend::Implied &implied_;
    std::deque<backend::SourceFile> waiting_;
    std::set<std::string> tried_;
    std::map<std::string, std::uint64_t> digests_;
};

} // namespace

std::optional<std::map<std::string, std::uint64_t>> includedFiles(const backend::Program &program,
                                                                  const backend::Implied &implied) {
    Scan scan(program, implied);
    const auto follow = [&scan](const backend::SourceFile &file) { return scan.follow(file); };
    const auto defeatsScan = [](std::string_view option) {
        return isBeyondScan(option) || usesClock(option);
    };
    if (std::ranges::any_of(program.options.verbatim, defeatsScan) ||
        std::ranges::any_of(implied.options, defeatsScan) ||
        std::ranges::any_of(program.options.macros, usesClock) || !follow(program.source) ||
        !std::ranges::all_of(program.headers, follow)) {
        return std::nullopt;
    }
    return std::move(scan).take();
}

} // namespace gpuabi
