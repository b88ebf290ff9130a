#include "cc/driver/options.hpp"

#include "base/os/files.hpp"
#include "base/settings.hpp"
#include "cc/driver/dependencies.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/word_lists.hpp"

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <utility>

namespace gpuabi::cc {
namespace {

// These have no counterpart here, or ask for what is always so.
constexpr std::string_view ignoredSwitches =
    "-m64 --m64 --expt-relaxed-constexpr -expt-relaxed-constexpr --expt-extended-lambda "
    "-expt-extended-lambda --extended-lambda -extended-lambda --forward-unknown-* "
    "-forward-unknown-* --Wno-deprecated-gpu-targets -Wno-deprecated-gpu-targets --restrict "
    "-restrict --allow-unsupported-compiler -allow-unsupported-compiler --no-compress -no-compress "
    "--extra-device-vectorization -extra-device-vectorization --source-in-ptx -src-in-ptx "
    "--display-error-number -err-no -dlto --dlink-time-opt --hip-link --offload-compress "
    "--offload-new-driver --no-offload-new-driver -nodlink --no-device-link -noprof "
    "--dont-use-profile -Wext-lambda-captures-this -parallel-jobs=* --rtlib=* -unwindlib=*";
constexpr std::string_view ignoredWithValue =
    "-cudart --cudart -cudadevrt --cudadevrt -Xcudafe --diag-suppress -diag-suppress --diag-warn "
    "-diag-warn --diag-error -diag-error -Xfatbin --fatbin-options -Xnvlink --nvlink-options "
    "-Xcicc -dopt --dopt -split-compile --split-compile -compress-mode --compress-mode --machine "
    "-static-global-template-stub --static-global-template-stub "
    "-device-entity-has-hidden-visibility "
    "--device-entity-has-hidden-visibility";

// GCC's and Clang's flags whose value may be the next word.
constexpr std::string_view compilerFlagsWithValue =
    "-I -D -U -include -imacros -iquote -idirafter -isystem -isysroot -Xpreprocessor -Xassembler "
    "--param -B --sysroot";
constexpr std::string_view linkerFlagsWithValue = "-L -l -u -z -T";
constexpr std::string_view linkerFlags =
    "-L* -l* -Wl,* -shared -static* -rdynamic -pie -no-pie -s -r -fuse-ld=* -nostdlib "
    "-nostartfiles -nodefaultlibs";

Language languageBySuffix(const std::string &path) {
    const std::string suffix = std::filesystem::path(path).extension();
    return suffix == ".cu"                                 ? Language::cuda
           : suffix == ".hip"                              ? Language::hip
           : suffix == ".c"                                ? Language::c
           : matches(suffix, ".cpp .cc .cxx .c++ .C .CPP") ? Language::cxx
           : matches(suffix, ".s .S")                      ? Language::assembly
                                                           : Language::linkerInput;
}

bool isBinary(const std::string &path) {
    return matches(std::filesystem::path(path).extension().native(), ".o .obj .lo .a .so") ||
           contains(path, ".so.");
}

class Parser {
public:
    explicit Parser(const Words &commandLine) : words_(commandLine.begin(), commandLine.end()) {
        actsAsHipcc_ = take().ends_with("hipcc");
        if (const char *more = environmentValue("GPUABI_CC_FLAGS")) {
            const Words added = unquoted(more);
            words_.insert(words_.end(), added.begin(), added.end());
        }
    }

    Options parse() {
        while (!words_.empty()) {
            word_ = take();
            if (!readInput() && !readMode() && !readOurs() && !readArchitecture() &&
                !readDependencies() && !readDeviceCode() && !readArithmetic() && !readLinking() &&
                !readLanguage() && !matches(word_, ignoredSwitches) && !has(ignoredWithValue)) {
                readCompilerFlag();
            }
        }
        finishArchitectures();
        finishLanguages();
        finishLists();
        finishOutput();
        return options_;
    }

private:
    std::string take() {
        std::string word = std::move(words_.front());
        words_.pop_front();
        return word;
    }

    std::string nextValue() {
        if (words_.empty()) {
            refuse(word_, " needs a value");
        }
        return take();
    }

    bool is(std::string_view names) const { return matches(word_, names); }

    // Tells whether the word is one of these options, and if so reads its value, which follows an
    // equals sign or is the next word.
    bool has(std::string_view names) {
        const std::size_t equals = word_.find('=');
        if (!matches(std::string_view(word_).substr(0, equals), names)) {
            return false;
        }
        value_ = equals == word_.npos ? nextValue() : word_.substr(equals + 1);
        return true;
    }

    // The same for an option such as -MF, whose value may also be joined to it.
    bool hasJoined(std::string_view name) {
        if (has(name)) {
            return true;
        }
        value_ = word_.substr(std::min(name.size(), word_.size()));
        return word_.starts_with(name);
    }

    bool truth() const {
        if (!matches(value_, "true false 1 0")) {
            refuse(word_.substr(0, word_.find('=')), " takes true or false, not \"", value_, "\"");
        }
        return matches(value_, "true 1");
    }

    void insertFile(const std::string &path) {
        constexpr int mostFiles = 100;
        const std::optional<std::string> text = readWhole(path);
        if (!text || ++filesRead_ > mostFiles) {
            refuse(text ? "files of options include each other, such as " : "cannot read ", path);
        }
        const Words words = unquoted(*text);
        words_.insert(words_.begin(), words.begin(), words.end());
    }

    bool readInput() {
        if (word_.starts_with('@')) {
            insertFile(word_.substr(1));
        } else if (has("-optf --options-file")) {
            insertFile(value_);
        } else if (word_ == "-") {
            refuse("each pass reads the source anew, so it must be a file and not stdin");
        } else if (!word_.starts_with('-')) {
            files_.emplace_back(options_.inputs.size(), language_);
            options_.inputs.push_back({word_});
        } else if (has("--output-file") || (!is("-odir* -optix-ir") && hasJoined("-o"))) {
            options_.output = value_;
        } else {
            return false;
        }
        return true;
    }

    bool readMode() {
        constexpr std::pair<std::string_view, Mode> modes[] = {
            {"--link -link", Mode::link},
            {"-c --compile -dc --device-c -dw --device-w", Mode::compile},
            {"-dlink --device-link", Mode::deviceLink},
            {"-lib --lib", Mode::archive},
            {"-fsyntax-only", Mode::checkSyntax},
            {"-E --preprocess", Mode::preprocess},
            {"-M -MM --generate-dependencies --generate-nonsystem-dependencies",
             Mode::listDependencies},
            {"-ptx --ptx", Mode::ptx},
            {"-cubin --cubin", Mode::cubin},
            {"-fatbin --fatbin --genco", Mode::bundle},
            {"-h --help", Mode::help},
            {"-V --version", Mode::version},
            {"--cflags", Mode::printCompileFlags},
            {"--libs", Mode::printLinkFlags},
        };
        if (is("-S -run --run -cuda --cuda -dryrun --dryrun -optix-ir --optix-ir -m32 -odir* "
               "--output-directory*")) {
            refuse(word_, " is not supported. See gpuabi-cc --help.");
        }
        for (const auto &[names, mode] : modes) {
            if (is(names)) {
                options_.isRelocatable |= is("-dc --device-c");
                options_.dependencies.areWanted |= mode == Mode::listDependencies;
                options_.dependencies.omitSystemHeaders |= is("-MM --generate-nonsystem-*");
                // -c goes with -E, -M and -dlink, and gives way to them.
                options_.mode =
                    mode == Mode::compile && options_.mode != Mode::link ? options_.mode : mode;
                return true;
            }
        }
        return false;
    }

    bool readOurs() {
        if (has("--targets")) {
            options_.targets = wordsOf(value_, ",");
            const auto isKnown = [](const std::string &name) {
                return matches(name, "nvidia amd host");
            };
            if (options_.targets->empty() || !std::ranges::all_of(*options_.targets, isKnown)) {
                refuse("--targets takes a list of nvidia, amd and host, not \"", value_, "\"");
            }
        } else if (has("--launcher")) {
            options_.isLauncher = true;
            options_.hostCompiler = value_;
        } else if (has("--clang")) {
            options_.clang = value_;
        } else if (has("-ccbin --compiler-bindir")) {
            options_.hostCompiler =
                std::filesystem::is_directory(value_) ? pathIn(value_, "g++") : value_;
        } else if (has("--cuda-path")) {
            options_.cudaPath = value_;
        } else if (has("--rocm-path --hip-path")) {
            options_.rocmPath = value_;
        } else if (has("--rocm-device-lib-path --hip-device-lib-path")) {
            options_.rocmLibraries = value_;
        } else if (has("--keep-dir -keep-dir")) {
            options_.keptFolder = value_;
        } else if (is("--keep -keep --save-temps -save-temps")) {
            options_.keptFolder = options_.keptFolder.empty() ? "." : options_.keptFolder;
        } else if (has("-t --threads") ||
                   (word_.find_first_of("0123456789") == 2 && hasJoined("-t"))) {
            options_.threads = std::atoi(value_.c_str()); // NOLINT: nonsense means the default.
        } else if (is("-v --verbose")) {
            options_.isVerbose = true;
        } else {
            return false;
        }
        return true;
    }

    // Gives "80" for sm_80 or compute_80.
    std::string numberOf(std::string_view name) const {
        const std::string_view number = name.substr(name.find('_') + 1);
        const std::size_t digits = std::min(number.find_first_not_of("0123456789"), number.size());
        if (!matches(name, "sm_* compute_* lto_*") || digits < 2 || digits > 3 ||
            (digits < number.size() && !matches(number.substr(digits), "a f"))) {
            refuse("\"", name, "\" is no NVIDIA architecture. Write one such as sm_80.");
        }
        return std::string(number);
    }

    void addNvidia(std::string_view architecture, const Words &codes) {
        options_.asksForNvidia = true;
        if (matches(architecture, "native all all-major")) {
            return;
        }
        auto &all = options_.nvidiaArchitectures;
        const std::string number = numberOf(architecture);
        auto found = std::ranges::find(all, number, &NvidiaArchitecture::number);
        if (found == all.end()) {
            found = all.insert(found, {number, {}});
        }
        for (const std::string &code : codes) {
            if (const std::string real = numberOf(code); !code.starts_with("compute_")) {
                addOnce(found->cubins, real);
            }
        }
    }

    void addOffloadArchitecture(const std::string &name) {
        if (name.starts_with("sm_")) {
            addNvidia(name, {name});
        } else if (matches(name, "gfx* native")) {
            addOnce(options_.amdProcessors, name);
        } else {
            refuse("\"", name, "\" is no GPU architecture. Write one such as gfx90a or sm_80.");
        }
    }

    bool readArchitecture() {
        if (has("-arch --gpu-architecture")) {
            architecture_ = value_;
        } else if (has("-code --gpu-code")) {
            add(codes_, wordsOf(value_, ",[]\""));
        } else if (has("-gencode --generate-code")) {
            const Words parts = wordsOf(value_, "=,[]\"\\");
            if (parts.size() < 4 || parts[0] != "arch" || parts[2] != "code") {
                refuse("-gencode takes arch=compute_NN,code=sm_NN, not \"", value_, "\"");
            }
            addNvidia(parts[1], {parts.begin() + 3, parts.end()});
        } else if (has("--offload-arch --amdgpu-target --cuda-gpu-arch")) {
            for (const std::string &name : wordsOf(value_, ",;")) {
                addOffloadArchitecture(name);
            }
        } else {
            return false;
        }
        return true;
    }

    void finishArchitectures() {
        if (architecture_.empty() && !codes_.empty()) {
            architecture_ = codes_.front();
        }
        if (!architecture_.empty()) {
            addNvidia(architecture_, codes_.empty() ? Words{architecture_} : codes_);
        }
    }

    bool readDependencies() {
        DependencyOptions &dependencies = options_.dependencies;
        if (is("-MD -MMD --generate-dependencies-with-compile "
               "--generate-nonsystem-dependencies-with-compile")) {
            dependencies.areWanted = true;
            dependencies.omitSystemHeaders = is("-MMD --generate-nonsystem-*");
        } else if (is("-MP --generate-dependency-targets")) {
            dependencies.addEmptyRules = true;
        } else if (hasJoined("-MF") || has("--dependency-output")) {
            dependencies.file = value_;
        } else if (hasJoined("-MT") || has("--dependency-target-name")) {
            dependencies.targets.push_back(value_);
        } else if (hasJoined("-MQ")) {
            dependencies.targets.push_back(escapedForMake(value_));
        } else {
            return false;
        }
        return true;
    }

    bool readDeviceCode() {
        CodeOptions &code = options_.code;
        if (has("-rdc --relocatable-device-code")) {
            options_.isRelocatable = truth();
        } else if (is("-fgpu-rdc -fno-gpu-rdc")) {
            options_.isRelocatable = is("-fgpu-rdc");
        } else if (is("-G --device-debug")) {
            code.debugsKernels = true;
        } else if (is("-lineinfo --generate-line-info")) {
            code.hasLineInfo = true;
        } else if (has("-Xptxas --ptxas-options -Xcuda-ptxas")) {
            add(code.ptxasFlags, listed(value_));
        } else if (has("-maxrregcount --maxrregcount")) {
            code.ptxasFlags.push_back("--maxrregcount=" + value_);
        } else if (is("-res-usage --resource-usage")) {
            code.ptxasFlags.emplace_back("-v");
        } else if (is("-munsafe-fp-atomics -mno-unsafe-fp-atomics -mcode-object-version=* -mcumode "
                      "-mno-cumode -mwavefrontsize64 -mno-wavefrontsize64 -fatomic-* -fno-atomic-* "
                      "--gpu-max-threads-per-block=* -fhip-* -fno-hip-*")) {
            options_.amdFlags.push_back(word_);
        } else if (has("-Xarch_device")) {
            options_.deviceFlags.push_back(value_);
        } else if (is("-Xclang -mllvm")) {
            add(options_.kernelFlags, {word_, nextValue()});
        } else if (has("-default-stream --default-stream -fgpu-default-stream")) {
            if (!matches(value_, "legacy null per-thread")) {
                refuse("the default stream is legacy or per-thread, not \"", value_, "\"");
            }
            if (value_ == "per-thread") {
                add(options_.flags, {"-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1",
                                     "-DHIP_API_PER_THREAD_DEFAULT_STREAM=1"});
            }
        } else if (is("-fgpu-* -fno-gpu-* -fcuda-* -fno-cuda-*")) {
            options_.kernelFlags.push_back(word_);
        } else {
            return false;
        }
        return true;
    }

    bool readArithmetic() {
        if (is("-use_fast_math --use_fast_math")) {
            options_.code.dividesExactly = options_.code.rootsExactly = false;
            add(options_.deviceFlags, {"-fgpu-approx-transcendentals",
                                       "-fgpu-flush-denormals-to-zero", "-DGPUABI_FAST_MATH=1"});
        } else if (has("-ftz --ftz")) {
            options_.deviceFlags.emplace_back(truth() ? "-fgpu-flush-denormals-to-zero"
                                                      : "-fno-gpu-flush-denormals-to-zero");
        } else if (has("-fmad --fmad")) {
            options_.deviceFlags.emplace_back(truth() ? "-ffp-contract=fast-honor-pragmas"
                                                      : "-ffp-contract=off");
        } else if (has("-prec-div --prec-div")) {
            options_.code.dividesExactly = truth();
        } else if (has("-prec-sqrt --prec-sqrt")) {
            options_.code.rootsExactly = truth();
        } else {
            return false;
        }
        return true;
    }

    void addForLinker(const std::string &word) { options_.inputs.push_back({word}); }

    bool readLinking() {
        if (has("-Xlinker --linker-options")) {
            // GCC's -Xlinker takes one word, and nvcc's a list.
            for (const std::string &word : options_.isLauncher ? Words{value_} : listed(value_)) {
                addForLinker(word.starts_with("-Wl,") ? word : "-Wl," + word);
            }
        } else if (has("--library")) {
            addForLinker("-l" + value_);
        } else if (has("--library-path")) {
            addForLinker("-L" + value_);
        } else if (is(linkerFlagsWithValue)) {
            addForLinker(word_ + nextValue());
        } else if (is("--shared")) {
            addForLinker("-shared");
        } else if (is(linkerFlags) && !is("-static-global-*")) {
            addForLinker(word_);
        } else {
            return false;
        }
        return true;
    }

    bool readLanguage() {
        constexpr std::pair<std::string_view, Language> languages[] = {
            {"cu cuda", Language::cuda}, {"hip", Language::hip},          {"c", Language::c},
            {"c++", Language::cxx},      {"none", Language::linkerInput},
        };
        if (has("-std --std")) {
            if (contains(value_, "++")) {
                options_.standard = value_;
            } else {
                options_.cFlags = {"-std=" + value_};
            }
            return true;
        }
        if (!has("--x") && !hasJoined("-x")) {
            return false;
        }
        for (const auto &[names, language] : languages) {
            if (matches(value_, names)) {
                language_ = language;
                return true;
            }
        }
        refuse("-x takes cu, hip, c, c++ or none, not \"", value_, "\"");
    }

    // nvcc's -x also applies to the files before it.
    void finishLanguages() {
        for (const auto &[index, named] : files_) {
            Input &input = options_.inputs[index];
            const Language chosen = named.value_or(language_.value_or(Language::linkerInput));
            input.language = languageBySuffix(input.word);
            // CMake says -x c++ of every file that it gives to the C++ compiler.
            const bool keepsSuffix = options_.isLauncher && hasKernels(input.language);
            if (chosen != Language::linkerInput && !isBinary(input.word) && !keepsSuffix) {
                input.language = chosen;
            } else if (actsAsHipcc_ &&
                       (input.language == Language::cxx || input.language == Language::cuda)) {
                input.language = Language::hip;
            }
        }
    }

    // To hipcc and GCC a comma is part of the value.
    void finishLists() {
        if (actsAsHipcc_ || options_.isLauncher ||
            std::ranges::count(options_.inputs, Language::hip, &Input::language) > 0) {
            return;
        }
        options_.flags = withoutLists(options_.flags);
        for (const Input &input : std::exchange(options_.inputs, {})) {
            for (const std::string &word : withoutLists({input.word})) {
                options_.inputs.push_back({word, input.language});
            }
        }
    }

    // The tools' own stdout is read for their messages, so they cannot be given these names.
    void finishOutput() {
        if (!matches(options_.output, "- /dev/stdout")) {
            return;
        }
        if (options_.mode != Mode::preprocess && options_.mode != Mode::listDependencies) {
            refuse("only -E and -M write to stdout. Give -o a file.");
        }
        options_.output.clear();
    }

    void noteDebugInfo(std::string_view flag) {
        if (matches(flag, "--debug -g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-tables-only")) {
            options_.code.hasDebugInfo = flag != "-g0";
        }
    }

    void readHostFlags(const Words &flags) {
        for (const std::string &flag : flags) {
            noteDebugInfo(flag);
            if (matches(flag, linkerFlags)) {
                addForLinker(flag);
            } else if (matches(flag, "-std=c++* -std=gnu++* -MD -MMD -MP")) {
                words_.push_front(flag);
            } else {
                options_.hostFlags.push_back(flag);
            }
        }
    }

    void readCompilerFlag() {
        constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
            {"--include-path", "-I"},
            {"--define-macro", "-D"},
            {"--undefine-macro", "-U"},
            {"--pre-include", "-include"},
            {"--system-include -isystem", "-isystem"},
        };
        constexpr std::string_view nvccWarnings =
            "all-warnings* cross-execution-space-call* reorder* default-stream-launch* "
            "missing-launch-bounds* ext-lambda-captures-this* deprecated-declarations*";
        for (const auto &[names, flag] : synonyms) {
            if (has(names)) {
                add(options_.flags, {std::string(flag), value_});
                return;
            }
        }
        if (has("-Xcompiler --compiler-options -Xarch_host")) {
            readHostFlags(listed(value_));
        } else if (has("--optimize")) {
            options_.flags.push_back("-O" + value_);
        } else if (is("--disable-warnings")) {
            options_.flags.emplace_back("-w");
        } else if ((is("--Werror --Werror=* -Werror=all-warnings -Werror=cross-*") ||
                    (is("-Werror") && !words_.empty() && matches(words_.front(), nvccWarnings))) &&
                   has("--Werror -Werror")) {
            // The other kinds are errors already, or have no counterpart.
            add(options_.flags, contains(value_, "all-warnings") ? Words{"-Werror"} : Words{});
        } else if (is(compilerFlagsWithValue)) {
            add(options_.flags, {word_, nextValue()});
        } else {
            noteDebugInfo(word_);
            options_.flags.push_back(is("--debug") ? "-g" : word_);
        }
    }

    std::deque<std::string> words_;
    std::string word_;
    std::string value_;
    Options options_;
    bool actsAsHipcc_ = false;
    int filesRead_ = 0;
    std::string architecture_;
    Words codes_;
    std::optional<Language> language_;
    // Each file's index among the inputs, and the -x that came before it.
    std::vector<std::pair<std::size_t, std::optional<Language>>> files_;
};

} // namespace

Options parseOptions(const Words &commandLine) {
    return Parser(commandLine).parse();
}

std::string outputFor(const Options &options, const Input &source) {
    const auto named = [&](const char *suffix) {
        return options.output.empty() ? std::filesystem::path(source.word).stem().native() + suffix
                                      : options.output;
    };
    switch (options.mode) {
    case Mode::compile:
        return named(".o");
    case Mode::ptx:
        return named(".ptx");
    case Mode::cubin:
        return named(".cubin");
    case Mode::bundle:
        return named(".fatbin");
    case Mode::preprocess:
    case Mode::listDependencies:
        return options.output;
    default:
        return {};
    }
}

Words outputsOf(const Options &options) {
    const char *usual = options.mode == Mode::link         ? "a.out"
                        : options.mode == Mode::deviceLink ? "a_dlink.o"
                        : options.mode == Mode::archive    ? "a.a"
                                                           : nullptr;
    if (usual != nullptr) {
        return {options.output.empty() ? usual : options.output};
    }
    Words outputs;
    for (const Input &input : options.inputs) {
        if (input.language != Language::linkerInput) {
            outputs.push_back(outputFor(options, input));
        }
    }
    std::erase(outputs, "");
    return outputs;
}

} // namespace gpuabi::cc
