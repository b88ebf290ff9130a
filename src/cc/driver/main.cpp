// gpuabi-cc, which takes the place of nvcc and hipcc. gpuabi-cc(1) is its manual.
#include "cc/driver/dependencies.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/host_compiler.hpp"
#include "cc/driver/kernel_file.hpp"
#include "cc/driver/link.hpp"
#include "cc/driver/supervisor.hpp"
#include "cc/driver/words.hpp"

#include <cstdlib>
#include <filesystem>

namespace gpuabi::cc {
namespace {

constexpr std::string_view usage = R"(Usage: gpuabi-cc [OPTION]... FILE...
Compiles CUDA and HIP for NVIDIA's GPUs, AMD's GPUs and the CPU at once, and
links with libgpuabi. It takes the options of nvcc, hipcc and GCC.

  --targets=LIST         any of nvidia, amd and host (default: all three)
  -arch=sm_NN, -gencode  NVIDIA's architectures (default: sm_70 and later)
  --offload-arch=gfxNNN  AMD's processors (default: gfx90a, gfx942, gfx1100)
  -x cu, -x hip          the language of files with other suffixes
  -c, -o FILE, -shared   as for any compiler
  -rdc=true, -dc, -dlink relocatable device code
  -ptx, -cubin, -fatbin  make an image for gpuModuleLoad
  -g, -G, -lineinfo      debug information
  -ccbin PROGRAM         compiles plain C and C++, and links (default: g++)
  --clang=PROGRAM        the Clang to use, of release 19 to 22
  --cuda-path=FOLDER     where libdevice and ptxas are
  --rocm-path=FOLDER     where ROCm's device libraries are
  --cflags, --libs       print the flags that another compiler needs
  -v                     print each command

GPUABI_CC_FLAGS holds more options. See gpuabi-cc(1).
)";

void show(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
}

// Words are escaped for a shell, as pkg-config's are.
void showFlags(Words flags) {
    for (std::string &flag : flags) {
        for (std::size_t at = 0; (at = flag.find_first_of(" \t'\"\\$", at)) != flag.npos; at += 2) {
            flag.insert(at, 1, '\\');
        }
    }
    show(joined(flags, " ") + "\n");
}

// Returns false unless the mode only asks a question.
bool answer(const Options &options) {
    switch (options.mode) {
    case Mode::help:
        show(usage);
        return true;
    case Mode::version:
        // Makefiles look for the second line's words in what nvcc prints.
        show("gpuabi-cc " GPUABI_VERSION_TEXT
             "\nIts language is that of CUDA, release 12.0, V12.0.0\n");
        return true;
    case Mode::printCompileFlags:
        showFlags(Installation::find().compileFlags());
        return true;
    case Mode::printLinkFlags: {
        Words flags = Installation::find().linkFlags();
        add(flags, {"-lstdc++", "-lm"});
        showFlags(flags);
        return true;
    }
    default:
        return false;
    }
}

bool combinesInputs(Mode mode) {
    return mode == Mode::link || mode == Mode::deviceLink || mode == Mode::archive;
}

// This comes before anything is written, since a failed run removes its outputs.
void checkFiles(const Options &options) {
    int count = 0;
    for (const auto &[word, language] : options.inputs) {
        std::error_code ignored;
        const bool isFile = !word.starts_with('-');
        if (isFile && !std::filesystem::exists(word, ignored)) {
            refuse("there is no file ", word);
        }
        for (const std::string &output : isFile ? outputsOf(options) : Words()) {
            if (std::filesystem::equivalent(word, output, ignored)) {
                refuse("the output ", output, " is also an input");
            }
        }
        count += language != Language::linkerInput ||
                         (combinesInputs(options.mode) && (isFile || word.starts_with("-l")))
                     ? 1
                     : 0;
    }
    if (count == 0) {
        refuse("no input files. See gpuabi-cc --help.");
    }
    for (const auto &[word, language] : options.inputs) {
        if (language == Language::linkerInput && !word.starts_with('-') &&
            !combinesInputs(options.mode)) {
            warn(word, " is not used, since its suffix is not a source's and nothing is linked");
        }
    }
    if (count > 1 && !combinesInputs(options.mode) && !options.output.empty()) {
        refuse("-o names one file, and there are ", count, " sources to compile");
    }
}

void writeRule(const Options &options, const Input &source, const Words &headers) {
    const DependencyOptions &wanted = options.dependencies;
    const std::string stem = std::filesystem::path(source.word).stem();
    const bool isOnlyOutput = options.mode == Mode::listDependencies;
    const std::string object =
        isOnlyOutput || options.output.empty() ? stem + ".o" : options.output;
    const std::string rule = mergedRule(wanted, object, headers);
    const std::string file = !wanted.file.empty() ? wanted.file
                             : isOnlyOutput
                                 ? options.output
                                 : std::filesystem::path(object).replace_extension(".d").native();
    if (file.empty()) {
        show(rule);
    } else {
        writeFile(file, rule);
    }
}

class Build {
public:
    explicit Build(const Session &session) : session_(session), options_(session.options) {}

    void run() {
        Words linked;
        for (const Input &input : options_.inputs) {
            linked.push_back(input.language == Language::linkerInput
                                 ? input.word
                                 : compile(input, linked.size()));
        }
        if (combinesInputs(options_.mode)) {
            const auto combine = options_.mode == Mode::link         ? link
                                 : options_.mode == Mode::deviceLink ? linkDeviceCode
                                                                     : archive;
            combine(session_, linked, outputsOf(options_).front());
        }
    }

private:
    // Returns the file that it made.
    std::string compile(Input source, std::size_t index) {
        const std::string named = outputFor(options_, source);
        const std::string output =
            !named.empty()
                ? named
                : session_.pathOf(
                      concat(std::filesystem::path(source.word).stem().native(), "-", index, ".o"));
        source.language = languageOf(session_, source);
        if (makesImageAlone(options_.mode) && !hasKernels(source.language)) {
            refuse(source.word, " has no kernels. Give -x cu or -x hip if it does.");
        }
        if (hasKernels(source.language) && !targets_) {
            session_.toolchain();
            targets_ = chooseTargets(session_);
        }
        const Words headers = targets_ && hasKernels(source.language)
                                  ? compileKernelFile(session_, *targets_, source, output)
                                  : compilePlainFile(session_, source, output);
        if (!headers.empty()) {
            writeRule(options_, source, headers);
        }
        if (options_.mode == Mode::preprocess && named.empty()) {
            show(readFile(output));
        }
        return output;
    }

    const Session &session_;
    const Options &options_;
    std::optional<Targets> targets_;
};

int statusOf(const std::function<int()> &step) {
    try {
        return step();
    } catch (const Failure &failure) {
        print(failure.what());
    } catch (const std::exception &error) {
        print(concat("gpuabi-cc: error: ", trimmed(error.what()), "\n"));
    }
    return EXIT_FAILURE;
}

int runCommand(const Words &commandLine) {
    const Options options = parseOptions(commandLine);
    if (answer(options)) {
        return EXIT_SUCCESS;
    }
    checkFiles(options);
    return supervise(outputsOf(options), [&](const std::string &folder) {
        return statusOf([&] {
            const Session session(options, folder);
            Build(session).run();
            return EXIT_SUCCESS;
        });
    });
}

} // namespace
} // namespace gpuabi::cc

int main(int count, char **words) {
    return gpuabi::cc::statusOf([&] { return gpuabi::cc::runCommand({words, words + count}); });
}
