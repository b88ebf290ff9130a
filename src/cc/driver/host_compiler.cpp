#include "cc/driver/host_compiler.hpp"

#include "base/os/files.hpp"
#include "base/os/subprocess.hpp"
#include "base/settings.hpp"
#include "cc/driver/dependencies.hpp"
#include "cc/driver/diagnostics.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/words.hpp"

#include <filesystem>

namespace gpuabi::cc {
namespace {

Words userIncludeFolders(const Options &options) {
    Words flags = options.flags;
    add(flags, options.hostFlags);
    Words folders;
    for (std::size_t index = 0; index < flags.size(); ++index) {
        if (flags[index].starts_with("-I")) {
            const bool isApart = flags[index] == "-I" && index + 1 < flags.size();
            folders.push_back(isApart ? flags[index + 1] : flags[index].substr(2));
        }
    }
    const char *path = environmentValue("CPATH");
    add(folders, wordsOf(path != nullptr ? path : "", ":"));
    return folders;
}

Words plainCommand(const Session &session, const Input &source) {
    const Options &options = session.options;
    Words command{hostCompilerOf(session)};
    // nvcc defines this for all its files, but a build system would not have given it these.
    add(command, options.isLauncher ? Words() : Words{"-D__NVCC__=1"});
    add(command, includeFlags(session));
    if (source.language == Language::c) {
        add(command, options.cFlags);
    } else if (source.language == Language::cxx && !options.standard.empty()) {
        command.push_back("-std=" + options.standard);
    }
    add(command, options.flags);
    add(command, options.hostFlags);
    if (source.language != Language::assembly) {
        add(command, {"-x", source.language == Language::c ? "c" : "c++"});
    }
    command.push_back(source.word);
    return command;
}

} // namespace

std::string hostCompilerOf(const Session &session) {
    if (!session.options.hostCompiler.empty()) {
        return session.options.hostCompiler;
    }
    return programsNamed("g++").empty() ? session.toolchain().clang : "g++";
}

Words includeFlags(const Session &session) {
    Words flags = session.installation.compileFlags();
    for (const std::string &folder : userIncludeFolders(session.options)) {
        std::error_code ignored;
        // A folder that is also named as a system folder loses its place among those of -I.
        if (std::filesystem::exists(pathIn(folder, "cuda_runtime_api.h"), ignored) ||
            std::filesystem::exists(pathIn(folder, "hip/hip_runtime_api.h"), ignored)) {
            add(flags, {"-idirafter", folder});
        }
    }
    return flags;
}

Words flagsToFollowHostCompiler(const Session &session) {
    const std::string compiler = hostCompilerOf(session);
    Words flags;
    const Outcome libgcc = session.run({compiler, "-print-libgcc-file-name"});
    const std::filesystem::path library = trimmed(libgcc.output);
    if (libgcc.succeeded && library.filename() == "libgcc.a" && library.has_parent_path()) {
        flags.push_back("--gcc-install-dir=" + library.parent_path().native());
    }
    if (std::filesystem::path(compiler).filename().native().starts_with("mpi")) {
        std::ranges::copy_if(wordsOf(session.run({compiler, "-show"}).output, " \n"),
                             std::back_inserter(flags),
                             [](const std::string &word) { return matches(word, "-I/* -D*"); });
    }
    return flags;
}

Language languageOf(const Session &session, const Input &source) {
    if (source.language != Language::cxx) {
        return source.language;
    }
    Words command = plainCommand(session, source);
    add(command, {"-M", "-MG", "-w"});
    const bool includesHip = contains(session.run(command).output, "/hip/hip_runtime.h");
    return includesHip ? Language::hip : Language::cxx;
}

Words compilePlainFile(const Session &session, const Input &source, const std::string &output) {
    const Options &options = session.options;
    Words command = plainCommand(session, source);
    switch (options.mode) {
    case Mode::checkSyntax:
    case Mode::listDependencies:
        command.emplace_back(options.mode == Mode::checkSyntax ? "-fsyntax-only" : "-E");
        add(command, {"-o", "/dev/null"});
        break;
    case Mode::preprocess:
        add(command, {"-E", "-o", output});
        break;
    default:
        add(command, {"-c", "-o", output});
    }
    const std::string headers = session.pathOf("plain.d");
    const bool listsHeaders =
        options.dependencies.areWanted && !source.word.ends_with(".s"); // It has no preprocessor.
    add(command, listsHeaders ? flagsToListHeaders(options.dependencies, headers) : Words());
    const Outcome outcome = session.run(command);
    if (!outcome.succeeded) {
        throw Failure(refusalIn(outcome.output).value_or(outcome.output));
    }
    print(outcome.output);
    return listsHeaders ? Words{readFile(headers)} : Words();
}

} // namespace gpuabi::cc
