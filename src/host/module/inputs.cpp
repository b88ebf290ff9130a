#include "host/module/inputs.hpp"

#include "base/directives.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace gpuabi::host {
namespace {

using Paths = std::set<std::string>;

std::string_view folderOf(std::string_view path) {
    return path.substr(0, path.rfind('/') + 1);
}

std::string_view withoutQuotes(std::string_view text) {
    return text.starts_with('"') ? text.substr(1, text.find('"', 1) - 1) : text;
}

// Returns the rest of each line that starts with the heading.
std::vector<std::string_view> valuesAfter(std::string_view heading, std::string_view text) {
    std::vector<std::string_view> values;
    for (const std::string_view line : split(text, "\n")) {
        if (line.starts_with(heading)) {
            values.push_back(line.substr(heading.size()));
        }
    }
    return values;
}

// Returns the include folders, even those that do not exist yet. The result is empty if the
// compiler does not list them.
Paths searchFoldersIn(std::string_view description) {
    const std::size_t start = description.find("search starts here:");
    const std::size_t end = description.find("End of search list.", start);
    if (end == description.npos) {
        return {};
    }
    Paths folders;
    for (const std::string_view folder : valuesAfter(" ", description.substr(start, end - start))) {
        folders.emplace(folder);
    }
    for (const std::string_view folder :
         valuesAfter("ignoring nonexistent directory ", description)) {
        folders.emplace(withoutQuotes(folder));
    }
    return folders;
}

// Adds the compiler proper, and the files in which a site can give Clang options of its own.
void addCompilerFiles(std::string_view description, backend::Inputs &inputs) {
    for (const std::string_view command : valuesAfter(" ", description)) {
        if (command.find(" -cc1 ") != command.npos) {
            inputs.binaries.emplace(command.starts_with('"')
                                        ? withoutQuotes(command)
                                        : command.substr(0, command.find(' ')));
        }
    }
    for (const std::string_view path : valuesAfter("Configuration file: ", description)) {
        inputs.texts.emplace(path);
    }
    for (const std::string_view folder : valuesAfter("InstalledDir: ", description)) {
        for (const std::string_view target : valuesAfter("Target: ", description)) {
            for (const std::string &name :
                 {concat("clang++"), concat(target), concat(target, "-clang++")}) {
                inputs.texts.insert(pathIn(folder, name + ".cfg"));
            }
        }
    }
}

// The rule is in Make's syntax, where "\ ", "\#" and "$$" each stand for their second character.
Paths prerequisitesIn(std::string_view rule) {
    const std::string joined = withLinesJoined(rule.substr(rule.find(':') + 1));
    Paths paths;
    std::string path;
    for (std::size_t at = 0; at < joined.size(); ++at) {
        const std::string_view pair = std::string_view(joined).substr(at, 2);
        if (pair == "\\ " || pair == "\\#" || pair == "$$") {
            path += joined[++at];
        } else if (pair[0] != ' ' && pair[0] != '\n') {
            path += pair[0];
        } else if (!path.empty()) {
            paths.insert(std::exchange(path, {}));
        }
    }
    return paths;
}

// Each header's name is added for every search folder, since a file that appears in one later could
// hide the header that was read. Returns false if the build cannot be cached.
bool addHeaders(const Paths &filesRead, const Paths &folders, Paths &texts) {
    Paths names;
    for (const std::string &path : filesRead) {
        const std::optional<std::string> text = readWhole(path);
        if (!text || usesClock(*text)) {
            return false;
        }
        texts.insert(path);
        const std::string joined = withLinesJoined(*text);
        for (const auto &[directive, name, isQuoted] : inclusionsIn(joined)) {
            if (!name) {
                return false;
            }
            names.emplace(*name);
            if (isQuoted) {
                texts.insert(pathIn(folderOf(path), *name));
            }
        }
        // A header that an option such as -include brings in has no directive, so its name comes
        // from its path.
        for (const std::string &folder : folders) {
            if (path.starts_with(folder + "/")) {
                names.insert(path.substr(folder.size() + 1));
            }
        }
    }
    for (const std::string &folder : folders) {
        for (const std::string &name : names) {
            texts.insert(pathIn(folder, name));
        }
    }
    return true;
}

} // namespace

std::vector<std::string_view> filesInTrace(std::string_view line) {
    // Linkers write a member of an archive as "archive(member)" or "(archive)member".
    std::vector<std::string_view> files = split(line, "()");
    files.push_back(line);
    std::erase_if(
        files, [](std::string_view path) { return access(std::string(path).c_str(), F_OK) != 0; });
    return files;
}

std::optional<backend::Inputs> inputsOf(const BuildRecord &record, const Workspace &workspace,
                                        const backend::CompileOptions &options) {
    Paths folders = searchFoldersIn(record.frontEnd.description);
    const Paths filesRead = prerequisitesIn(record.dependencies);
    if (folders.empty() || filesRead.empty()) {
        return std::nullopt;
    }
    folders.insert(options.includeFolders.begin(), options.includeFolders.end());
    backend::Inputs inputs;
    if (!addHeaders(filesRead, folders, inputs.texts)) {
        return std::nullopt;
    }
    addCompilerFiles(record.frontEnd.description, inputs);
    inputs.binaries.insert(record.frontEnd.llvmLibrary);
    for (const std::string_view line : split(record.linkerTrace, "\n")) {
        for (const std::string_view path : filesInTrace(line)) {
            inputs.binaries.emplace(path);
        }
    }
    for (Paths *paths : {&inputs.texts, &inputs.binaries}) {
        std::erase_if(*paths, [&](const std::string &path) { return workspace.holds(path); });
    }
    return inputs;
}

} // namespace gpuabi::host
