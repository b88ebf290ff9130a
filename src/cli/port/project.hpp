// Holds the files of one run and follows their includes, since what a file needs depends on the
// files that are compiled with it. The build's include path is not known, so a header is sought
// beside the file that names it, and then among the run's files and folders.
#pragma once

#include "names.hpp"
#include "source_file.hpp"
#include "survey.hpp"

#include <deque>
#include <map>
#include <unordered_map>

namespace gpuabi::cli::port {

/// What an #include names.
struct Included {
    enum class Kind { ours, standIn, replaced, ranges, sdk, system, own, unknown };

    Kind kind = Kind::unknown;
    /// After the port it may include gpuabi.h in the builds that use these APIs.
    Apis bringsOursFor = 0;
};

/// What the passes over a file must know about the other files.
struct Surroundings {
    /// What the directive at `index` includes, which must be an #include with a name.
    const Included &includedAt(const Tokens &tokens, std::size_t index) const;
    /// Whether the file itself has such an include.
    bool includesAny(Included::Kind kind) const;

    /// The keys are as in Survey::includes.
    std::map<std::string, Included> includes;
    /// The functions and macros of the program that are only named like a vendor's.
    NameSet ownNames;
    /// Whether the suffix is for nvcc or hipcc.
    bool isForKernels = false;
    bool isC = false;
    /// Whether a file that is compiled with this one needs the stand-ins, or may need them.
    bool needsStandIns = false;
    /// Whether it is a source that needs what the stand-ins give, and reaches no header with that.
    bool lacksStandIn = false;
    /// Whether it reaches gpuabi.h, as far as is known, and no header that is not known.
    bool reachesOnlyOurs = false;
    /// Whether NVTX or ROCTx has to stay. All its calls then do, so that pushes and pops still
    /// pair.
    bool keepsRanges = false;
};

class Project {
public:
    /// How a file came into the run. A file that is only included is read, but not ported.
    enum class Origin { named, inFolder, included };

    struct File {
        File(std::string shownName, SourceFile read, Origin from);

        std::string name;
        SourceFile source;
        Origin origin;
        Survey survey;
        bool isFortran;
        /// The files that its includes name, as far as they were found.
        std::map<std::string, File *> headers;
        Surroundings surroundings;
    };

    /// Throws FileError if the file cannot be read. A file is added once under all its names.
    void add(const std::string &name, Origin origin);
    /// Notes a file of a folder whose suffix says nothing. It joins the run if it is included.
    void addIfIncluded(const std::filesystem::path &name);

    /// Call this once, after the last file has been added.
    void followIncludes();

    /// In the order in which they were added.
    const std::deque<File> &files() const { return files_; }

private:
    struct Candidate {
        std::filesystem::path path;
        std::string name;
    };

    File &load(const std::string &name, Origin origin);
    void addCandidate(const std::filesystem::path &path, const std::string &name);
    const Candidate *nearestCandidate(const File &from, std::string_view header) const;
    File *findHeader(const File &from, std::string_view include);

    std::deque<File> files_;
    std::unordered_map<std::string, File *> byPath_;
    /// All the files of the run's folders and its named files, by the last part of their paths.
    std::unordered_multimap<std::string, Candidate> candidates_;
};

} // namespace gpuabi::cli::port
