#include "folders.hpp"

#include "suffixes.hpp"

#include <algorithm>

namespace gpuabi::cli::port {
namespace {

namespace fs = std::filesystem;

bool leadsOutOf(const fs::path &folder, const fs::path &link) {
    std::error_code error;
    const fs::path target = fs::canonical(link, error);
    const fs::path root = error ? fs::path() : fs::canonical(folder, error);
    return error || std::ranges::mismatch(root, target).in1 != root.end();
}

void addFolder(const fs::path &root, const fs::path &folder, FolderContents &contents) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
        entries.push_back(*each);
    }
    if (error) {
        contents.failures.push_back({folder, error.message()});
    }
    std::ranges::sort(entries);
    for (const fs::directory_entry &entry : entries) {
        const fs::path &path = entry.path();
        if (path.filename().native().starts_with('.')) {
            continue;
        }
        if (entry.is_symlink(error)) {
            if ((entry.is_directory(error) || hasCSuffix(path)) && leadsOutOf(root, path)) {
                contents.linksOut.push_back(path);
            }
        } else if (entry.is_directory(error)) {
            addFolder(root, path, contents);
        } else {
            contents.files.push_back(path);
        }
    }
}

} // namespace

FolderContents listFolder(const fs::path &folder) {
    FolderContents contents;
    addFolder(folder, folder, contents);
    return contents;
}

} // namespace gpuabi::cli::port
