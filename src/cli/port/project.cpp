#include "project.hpp"

#include "suffixes.hpp"

#include <algorithm>
#include <unordered_set>

namespace gpuabi::cli::port {
namespace {

using File = Project::File;
using Kind = Included::Kind;
using Origin = Project::Origin;

Kind kindOfInclude(std::string_view include, bool isFound) {
    const std::string_view name = include.substr(1);
    const bool isQuoted = include.starts_with('"');
    if (name == ourHeader || isStandIn(name)) {
        return name == ourHeader ? Kind::ours : Kind::standIn;
    }
    if (isFound) {
        return Kind::own;
    }
    if (const ReplacedHeader *replaced = findReplacedHeader(name)) {
        // It may be the program's own, in a folder that only the build knows of.
        return isQuoted && replaced->isCommonplace ? Kind::sdk : Kind::replaced;
    }
    if (isRangeHeader(name) || isSdkHeader(name)) {
        return isRangeHeader(name) ? Kind::ranges : Kind::sdk;
    }
    return !isQuoted && isSystemHeader(name) ? Kind::system : Kind::unknown;
}

/// The file, and all that it includes at any depth.
std::vector<File *> reachOf(File &root) {
    std::vector<File *> reached{&root};
    std::unordered_set<const File *> seen{&root};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        for (const auto &[include, header] : reached[i]->headers) {
            if (seen.insert(header).second) {
                reached.push_back(header);
            }
        }
    }
    return reached;
}

/// A file that holds only macros does not show its language, but what includes it does.
void markFortranHeaders(File &file) {
    if (file.isFortran) {
        for (File *header : reachOf(file)) {
            header->isFortran |= header->survey.statements.c == 0;
        }
        for (const auto &[include, header] : file.headers) {
            header->isFortran |= file.survey.fortranIncludes.contains(include);
        }
    }
}

/// What a file and its headers come to, taken together.
struct Unit {
    explicit Unit(File &root) : files(reachOf(root)) {
        for (const File *file : files) {
            needs |= file->survey.needs;
            for (const auto &[include, included] : file->surroundings.includes) {
                kinds.insert(included.kind);
                if (included.kind == Kind::ours) {
                    bringsOursFor = allApis;
                } else if ((included.kind == Kind::replaced || included.kind == Kind::ranges) &&
                           file->origin != Origin::included) {
                    bringsOursFor |= apiOf(include.substr(1));
                }
            }
        }
    }

    std::vector<File *> files;
    Needs needs;
    std::set<Kind> kinds;
    Apis bringsOursFor = 0;
};

void settleRoot(File &root, const Unit &unit) {
    Surroundings &own = root.surroundings;
    const Needs &needs = unit.needs;
    const bool isSource = hasSourceSuffix(root.source.path());
    own.isForKernels = hasKernelSuffix(root.source.path());
    own.isC = root.source.path().extension() == ".c";
    // A compiler of kernels has the types by itself.
    const bool needsTypes = needs.hostTypes && !(own.isForKernels && needs.hasKernels);
    own.lacksStandIn = isSource && (needsTypes || needs.vendorNames) && !needs.definesHostTypes &&
                       !unit.kinds.contains(Kind::replaced) && !unit.kinds.contains(Kind::standIn);
    own.reachesOnlyOurs = unit.kinds.contains(Kind::ours) && !unit.kinds.contains(Kind::sdk) &&
                          !unit.kinds.contains(Kind::unknown) && !needs.hasKernels;
    const bool mayNeed = needsTypes || needs.vendorNames || unit.kinds.contains(Kind::unknown) ||
                         (needs.cLibrary && !own.isForKernels);
    for (File *file : unit.files) {
        own.ownNames.insert(file->survey.ownNames.begin(), file->survey.ownNames.end());
        file->surroundings.needsStandIns |= mayNeed;
        file->surroundings.keepsRanges |= needs.rangeNames;
    }
}

} // namespace

const Included &Surroundings::includedAt(const Tokens &tokens, std::size_t index) const {
    return includes.at(tokens[index + 1].text.front() + std::string(tokens.includedAt(index)));
}

bool Surroundings::includesAny(Included::Kind kind) const {
    return std::ranges::any_of(includes,
                               [&](const auto &each) { return each.second.kind == kind; });
}

Project::File::File(std::string shownName, SourceFile read, Origin from)
    : name(std::move(shownName)), source(std::move(read)), origin(from),
      survey(Tokens(source.text())),
      isFortran(hasFortranSuffix(name) || hasFortranSuffix(source.path()) ||
                survey.statements.fortran > survey.statements.c) {}

File &Project::load(const std::string &name, Origin origin) {
    SourceFile source(name);
    File *&file = byPath_[source.path()];
    if (file == nullptr) {
        file = &files_.emplace_back(name, std::move(source), origin);
    }
    return *file;
}

void Project::addCandidate(const std::filesystem::path &path, const std::string &name) {
    candidates_.emplace(path.filename(), Candidate{path, name});
}

void Project::add(const std::string &name, Origin origin) {
    File &file = load(name, origin);
    file.origin = std::min(file.origin, origin);
    addCandidate(file.source.path(), name);
}

void Project::addIfIncluded(const std::filesystem::path &name) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(name, error);
    if (!error) {
        addCandidate(path, name);
    }
}

/// Of several files with the same name, this is the one whose path is most like that of `from`.
const Project::Candidate *Project::nearestCandidate(const File &from,
                                                    std::string_view header) const {
    const std::string ending = '/' + std::string(header);
    const std::string &here = from.source.path().native();
    const Candidate *nearest = nullptr;
    std::ptrdiff_t longest = -1;
    auto [each, end] = candidates_.equal_range(std::filesystem::path(header).filename());
    for (; each != end; ++each) {
        const std::string &path = each->second.path.native();
        const std::ptrdiff_t shared = std::ranges::mismatch(here, path).in1 - here.begin();
        if (path.ends_with(ending) && path != here && shared > longest) {
            nearest = &each->second;
            longest = shared;
        }
    }
    return nearest;
}

File *Project::findHeader(const File &from, std::string_view include) {
    const std::string_view name = include.substr(1);
    std::error_code error;
    std::filesystem::path path;
    if (include.starts_with('"')) {
        path = std::filesystem::canonical(from.source.path().parent_path() / name, error);
    }
    // A program's own cuda_runtime.h in another folder is a stub for builds without CUDA.
    const ReplacedHeader *replaced = findReplacedHeader(name);
    const bool maySearch = (replaced == nullptr || replaced->isCommonplace) &&
                           kindOfInclude(include, false) != Kind::system;
    if (const Candidate *found =
            path.empty() && maySearch ? nearestCandidate(from, name) : nullptr) {
        path = found->path;
    }
    if (path.empty()) {
        return nullptr;
    }
    if (const auto known = byPath_.find(path); known != byPath_.end()) {
        return known->second;
    }
    const auto [first, end] = candidates_.equal_range(path.filename());
    const auto inFolder =
        std::find_if(first, end, [&](const auto &each) { return each.second.path == path; });
    try {
        return inFolder != end ? &load(inFolder->second.name, Origin::inFolder)
                               : &load(path, Origin::included);
    } catch (const FileError &) {
        // The header then counts as unknown, which is the safe side.
        return nullptr;
    }
}

void Project::followIncludes() {
    // Finding a header can add a file, so an iterator would not stay valid.
    for (std::size_t i = 0; i < files_.size(); ++i) { // NOLINT(modernize-loop-convert)
        File &file = files_[i];
        for (const std::string &include : file.survey.includes) {
            File *header = findHeader(file, include);
            const Kind kind = kindOfInclude(include, header != nullptr);
            file.surroundings.includes[include].kind = kind;
            if (kind == Kind::own) {
                file.headers[include] = header;
            }
        }
    }
    std::ranges::for_each(files_, markFortranHeaders);

    std::unordered_map<const File *, Apis> bringsOursFor;
    std::unordered_set<const File *> inSomeSource;
    for (File &file : files_) {
        const Unit unit(file);
        bringsOursFor[&file] = unit.bringsOursFor;
        settleRoot(file, unit);
        if (hasSourceSuffix(file.source.path())) {
            inSomeSource.insert(unit.files.begin(), unit.files.end());
        }
    }
    // The pop that belongs to a push may be in any file.
    const bool keepsPush =
        std::ranges::any_of(files_, [](const File &file) { return file.survey.keepsPush; });
    for (File &file : files_) {
        file.surroundings.keepsRanges |= keepsPush;
        for (const auto &[include, header] : file.headers) {
            file.surroundings.includes[include].bringsOursFor = bringsOursFor[header];
        }
        // A header's users are known only if it came with a folder that has some of them.
        const bool hasKnownUsers = file.origin == Origin::inFolder && inSomeSource.contains(&file);
        file.surroundings.needsStandIns |= hasHeaderSuffix(file.source.path()) && !hasKnownUsers;
    }
}

} // namespace gpuabi::cli::port
