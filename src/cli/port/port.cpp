// gpuabi port: renames CUDA and HIP in source files. It makes no call into the library.
#include "declarations.hpp"
#include "diff.hpp"
#include "folders.hpp"
#include "passes.hpp"
#include "shared/command.hpp"
#include "shared/terminal.hpp"
#include "suffixes.hpp"
#include "summary.hpp"

namespace gpuabi::cli::port {
namespace {

constexpr std::string_view help = R"(Usage: gpuabi port [--in-place] [--] FILE-OR-FOLDER...

Renames the calls, types, constants and includes of CUDA and HIP in C and C++
files, and prints a diff for 'patch -p0' or 'git apply'. What is left to do is
listed on standard error with its file and line, and a summary follows.

Options:
  --in-place  Change the files, and print no diff.

Exit status: 1 if a file was refused. The list does not count.
)";

void addFile(const std::string &name, Project::Origin origin, Project &project, Summary &summary) {
    try {
        project.add(name, origin);
    } catch (const FileError &error) {
        summary.refuse(name, error.what());
    }
}

void addFolderTo(Project &project, const std::string &name, Summary &summary) {
    const FolderContents contents = listFolder(name);
    for (const std::filesystem::path &file : contents.files) {
        if (hasCSuffix(file) || hasFortranSuffix(file)) {
            addFile(file, Project::Origin::inFolder, project, summary);
        } else {
            project.addIfIncluded(file);
        }
    }
    for (const std::filesystem::path &link : contents.linksOut) {
        summary.list(link, Left::link, "leads out of the folder: name it if it is to be ported");
    }
    for (const auto &[folder, cause] : contents.failures) {
        summary.refuse(folder, "cannot read it: " + cause);
    }
}

void portFile(const Project::File &file, bool inPlace, Summary &summary) {
    const std::string_view source = file.source.text();
    const Tokens tokens(source);
    const std::vector<std::string_view> vendorTypes = vendorTypesOf(tokens);
    Changes changes(source);
    const PortedFile ported{tokens, vendorTypes, file.surroundings, changes};
    const NamesFound names = portNames(ported);
    portFields(ported);
    portIncludes(ported, names);
    addIncludes(ported, names);
    listSdkUses(ported);

    const std::vector<Edit> edits = changes.edits();
    if (inPlace && !edits.empty()) {
        file.source.replace(applyEdits(source, 0, source.size(), edits));
    } else if (!edits.empty()) {
        print(unifiedDiff(file.source.path(), source, edits));
    }
    summary.countFile(!edits.empty());
    for (const Remark &remark : changes.remarks(inPlace ? Numbering::after : Numbering::before)) {
        summary.list(file.name + ':' + std::to_string(remark.line), remark.kind, remark.text);
    }
}

void visitFile(const Project::File &file, bool inPlace, Summary &summary) {
    constexpr std::string_view isFortran = "is Fortran, and only C and C++ can be ported";
    if (!file.isFortran) {
        try {
            portFile(file, inPlace, summary);
        } catch (const FileError &error) {
            summary.refuse(file.name, error.what());
        }
    } else if (file.origin == Project::Origin::named) {
        summary.refuse(file.name, isFortran);
    } else if (mentionsVendor(file.source.text())) {
        summary.list(file.name, Left::fortran, isFortran);
    }
}

bool run(Arguments &arguments) {
    const bool inPlace = arguments.takeFlag("--in-place");
    const std::vector<std::string> names = arguments.takeOperands();
    arguments.refuseRest();
    if (names.empty()) {
        throw UsageError("port needs at least one file or folder");
    }
    Project project;
    Summary summary;
    for (const std::string &name : names) {
        // What cannot be examined is taken for a file, whose refusal then gives the cause.
        if (std::error_code ignored; std::filesystem::is_directory(name, ignored)) {
            addFolderTo(project, name, summary);
        } else {
            addFile(name, Project::Origin::named, project, summary);
        }
    }
    project.followIncludes();
    for (const Project::File &file : project.files()) {
        if (file.origin != Project::Origin::included) {
            visitFile(file, inPlace, summary);
        }
    }
    summary.print(inPlace);
    return !summary.anyRefused();
}

} // namespace
} // namespace gpuabi::cli::port

namespace gpuabi::cli {

const Command portCommand{"port", "Rename CUDA or HIP in C and C++ sources.", port::help,
                          port::run};

} // namespace gpuabi::cli
