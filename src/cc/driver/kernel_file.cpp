#include "cc/driver/kernel_file.hpp"

#include "base/os/files.hpp"
#include "base/scope_exit.hpp"
#include "cc/driver/back_end.hpp"
#include "cc/driver/braced_sizes.hpp"
#include "cc/driver/dependencies.hpp"
#include "cc/driver/diagnostics.hpp"
#include "cc/driver/failure.hpp"
#include "cc/driver/front_end.hpp"
#include "cc/driver/host_code.hpp"
#include "cc/driver/relocatable.hpp"
#include "cc/driver/words.hpp"

#include <atomic>
#include <filesystem>
#include <latch>

namespace gpuabi::cc {
namespace {

// One source may be compiled several times for a program, with other macros or in another folder
// each time. Its text counts too, so that an outdated device link does not serve a new object.
std::string unitNameOf(const Options &options, const Input &source) {
    if (!options.isRelocatable) {
        return "0";
    }
    Words identity{absolutePath("."), source.word, options.output, readFile(source.word)};
    add(identity, options.flags);
    add(identity, options.hostFlags);
    add(identity, options.deviceFlags);
    return std::to_string(std::hash<std::string>()(joined(identity, "\n")));
}

// Gives the place of the first error if that is about the operands of inline assembly.
std::string_view placeOfBadAssembly(std::string_view output) {
    for (const std::string_view line : split(output, "\n")) {
        if (const std::size_t end = line.find(": error: "); end != line.npos) {
            return line.ends_with(" in asm") ? line.substr(0, line.rfind(':', end - 1)) : "";
        }
    }
    return {};
}

class KernelFile {
public:
    KernelFile(const Session &session, const Targets &targets, const Input &source)
        : session_(session), options_(session.options), source_(source),
          unit_(unitNameOf(options_, source)), frontEnd_(session, targets, source, unit_),
          hasWiderWarps_(std::ranges::any_of(targets.all, &Target::has64Lanes)) {
        if (!makesImageAlone(options_.mode)) {
            passes_.emplace_back();
        }
        for (const Target &target : targets.all) {
            if (options_.mode != Mode::preprocess) {
                passes_.emplace_back().target = &target;
            }
        }
    }

    Words compile(const std::string &output) {
        std::vector<std::function<void()>> tasks;
        tasks.reserve(passes_.size() + 1);
        for (Pass &pass : passes_) {
            tasks.emplace_back([&] { run(pass, output); });
        }
        if (triesWiderWarps()) {
            tasks.emplace_back([&] { tryWiderWarps(); });
        }
        session_.runTogether(tasks);
        // What the device passes found must not depend on whether they had started.
        passes_.resize(needsDevicePasses_ ? passes_.size() : 1);
        report();
        if (makesImageAlone(options_.mode)) {
            writeFile(output, imageAlone());
        } else if (host_) {
            checkWarpSize();
            checkPasses(*host_);
            makeObject(*host_, output);
        }
        Words headers;
        for (const Pass &pass : passes_) {
            add(headers,
                options_.dependencies.areWanted ? Words{readFile(fileOf(pass, ".d"))} : Words());
        }
        return headers;
    }

private:
    struct Pass {
        const Target *target = nullptr; // The host pass has none.
        Outcome frontEnd{true, ""};
        std::exception_ptr failure; // Of a later step.
        Interface interface;
        Bundle parts;
        std::string relocatable;
        Words defined;
        Words needed;
    };

    bool isRelocatable() const { return options_.isRelocatable && !makesImageAlone(options_.mode); }
    bool makesCode() const {
        return options_.mode != Mode::preprocess && options_.mode != Mode::listDependencies &&
               options_.mode != Mode::checkSyntax;
    }
    std::string suffixUnit() const { return options_.isRelocatable ? unit_ : ""; }

    std::string stemOf(const Pass &pass) const {
        return concat(std::filesystem::path(source_.word).stem().native(), ".",
                      pass.target != nullptr ? pass.target->name() : "main");
    }
    std::string fileOf(const Pass &pass, const char *suffix) const {
        return session_.pathOf(stemOf(pass) + suffix);
    }

    void run(Pass &pass, const std::string &output) {
        const bool isHost = pass.target == nullptr;
        const ScopeExit announce([&] { hostPassEnded_.count_down(isHost ? 1 : 0); });
        if (!isHost && !needsDevicePasses_) {
            return;
        }
        Words command = isHost ? frontEnd_.forHost() : frontEnd_.forDevice(*pass.target);
        if (options_.dependencies.areWanted) {
            add(command, frontEndFlagsToListHeaders(options_.dependencies, fileOf(pass, ".d")));
        }
        add(command, makesCode() ? frontEnd_.toBitcode(pass.target, fileOf(pass, ".front.bc"))
                     : options_.mode == Mode::checkSyntax ? Words{"-fsyntax-only"}
                     : options_.mode == Mode::preprocess  ? Words{"-E", "-o", output}
                                                          : Words{"-E", "-o", "/dev/null"});
        pass.frontEnd = runFrontEnd(pass, command);
        if (isHost && !pass.frontEnd.succeeded) {
            needsDevicePasses_ = false;
        }
        if (!pass.frontEnd.succeeded || !makesCode()) {
            return;
        }
        try {
            const std::string bitcode = readFile(fileOf(pass, ".front.bc"));
            if (isHost) {
                host_.emplace(session_, bitcode, suffixUnit());
                needsDevicePasses_ = isRelocatable() || !host_->interface().isEmpty();
            } else if (needsDevicePasses_) {
                buildDeviceCode(pass, bitcode);
            }
        } catch (const std::exception &) {
            pass.failure = std::current_exception();
        }
    }

    Outcome runFrontEnd(const Pass &pass, const Words &command) const {
        BracedSizes sizes(session_, stemOf(pass));
        Outcome outcome = session_.run(command);
        while (!outcome.succeeded && sizes.mend(outcome.output)) {
            Words again = command;
            add(again, sizes.flags());
            outcome = session_.run(again);
        }
        return outcome;
    }

    void buildDeviceCode(Pass &pass, std::string_view bitcode) const {
        DeviceCode code(session_, *pass.target, bitcode);
        code.adaptFrontEndOutput(suffixUnit());
        if (!makesImageAlone(options_.mode)) {
            hostPassEnded_.wait();
            code.exposeVariables(host_ ? host_->interface() : Interface(), suffixUnit());
        }
        pass.interface = code.interface();
        if (isRelocatable()) {
            pass.defined = code.definedSymbols();
            pass.needed = code.neededSymbols();
            pass.relocatable = code.bitcode(true);
        } else {
            code.finish(source_.word, false);
            pass.parts = generateCode(session_, *pass.target, code, options_.code, stemOf(pass));
        }
    }

    // A HIP file's warpSize is 64 in some kernels and 32 in others, so no constant is right for its
    // host code. A second host pass, with the other size, shows whether that code depends on it.
    bool triesWiderWarps() const {
        return source_.language == Language::hip && makesCode() &&
               !makesImageAlone(options_.mode) && hasWiderWarps_;
    }

    void tryWiderWarps() {
        const std::string file = fileOf(passes_.front(), ".wide.bc");
        Words command = frontEnd_.forHost(64);
        add(command, frontEnd_.toBitcode(nullptr, file));
        if (session_.run(command).succeeded) {
            withWiderWarps_ = readFile(file);
        }
    }

    void checkWarpSize() const {
        if (!triesWiderWarps()) {
            return;
        }
        const std::optional<std::string> place =
            withWiderWarps_.empty() ? ""
                                    : differenceOf(readFile(fileOf(passes_.front(), ".front.bc")),
                                                   withWiderWarps_, session_.installation);
        if (place) {
            refuseAt(place->empty() ? source_.word : *place,
                     "host code depends on warpSize, which is 64 on some GPUs and 32 on others.\n"
                     "Read it from hipGetDeviceProperties.");
        }
    }

    // Prints the warnings, and fails for the first pass that did.
    void report() const {
        DiagnosticFilter filter;
        const auto fails = [](const Pass &pass) { return !pass.frontEnd.succeeded; };
        for (const Pass &pass : passes_) {
            const std::string &output = pass.frontEnd.output;
            if (!fails(pass)) {
                print(filter.newIn(output));
                continue;
            }
            if (const auto refusal = refusalIn(output)) {
                throw Failure(*refusal);
            }
            if (pass.target == nullptr && contains(output, "Per-file LLVM IR generation") &&
                contains(preprocessed(), "((managed))")) {
                refuseAt(source_.word, "Clang crashed, as it does if the address of a __managed__ ",
                         "variable initializes a list or a static variable. Assign it instead.");
            }
            const std::string_view assembly = placeOfBadAssembly(output);
            if (pass.target != nullptr && !assembly.empty()) {
                throw Failure(foreignAssembly(assembly, *pass.target));
            }
            const bool isOfSome =
                pass.target != nullptr && std::ranges::any_of(passes_, [&](const Pass &other) {
                    return other.target != nullptr && !fails(other);
                });
            throw Failure(filter.newIn(output) +
                          (isOfSome ? concat("gpuabi-cc: note: this is in the pass for the target ",
                                             pass.target->family(), ", which --targets can omit\n")
                                    : ""));
        }
        for (const Pass &pass : passes_) {
            if (pass.failure) {
                std::rethrow_exception(pass.failure);
            }
        }
    }

    // Gives the source as the host pass reads it.
    const std::string &preprocessed() const {
        if (preprocessed_.empty()) {
            Words command = frontEnd_.forHost();
            add(command, {"-E", "-w"});
            preprocessed_ = session_.run(command).output;
        }
        return preprocessed_;
    }

    void checkPasses(const HostCode &host) const {
        for (const Pass &pass : passes_) {
            if (pass.target != nullptr) {
                checkAgreement(source_.word, host.interface(), pass.interface, *pass.target,
                               [this] { return preprocessed(); });
            }
        }
    }

    std::string image() const {
        std::vector<Bundle> parts;
        std::ranges::transform(passes_, std::back_inserter(parts), &Pass::parts);
        return imageOf(parts);
    }

    std::string imageAlone() const {
        if (options_.mode == Mode::bundle) {
            return image();
        }
        const Bundle &parts = passes_.front().parts;
        if (passes_.size() > 1 || (options_.mode == Mode::cubin && parts.size() != 2)) {
            refuse("-ptx and -cubin need one architecture, as in -arch=sm_80, and -cubin a ptxas "
                   "that knows it");
        }
        const std::string &ptx = parts.front().bytes;
        return options_.mode == Mode::ptx ? ptx.substr(0, ptx.size() - 1) : parts.back().bytes;
    }

    std::string assemblyOfRelocatable(bool needsImage) const {
        RelocatableUnit unit{
            unit_, source_.word, source_.language == Language::cuda, options_.code, {}};
        std::set<std::string> defined;
        std::set<std::string> needed;
        for (const Pass &pass : passes_) {
            if (pass.target != nullptr) {
                unit.parts.push_back({*pass.target, pass.relocatable});
                defined.insert(pass.defined.begin(), pass.defined.end());
                needed.insert(pass.needed.begin(), pass.needed.end());
            }
        }
        // A file with no device code has no say in a link's targets or warps.
        if (defined.empty() && !needsImage) {
            return {};
        }
        return assemblyOfUnit(session_, unit, needsImage, {defined.begin(), defined.end()},
                              {needed.begin(), needed.end()});
    }

    void makeObject(HostCode &host, const std::string &output) const {
        const bool needsImage = !host.interface().isEmpty();
        const std::string symbol = isRelocatable() ? imageSymbolOf(unit_) : "gpuabi_image";
        const std::string stem = stemOf(passes_.front());
        const std::string assembly =
            isRelocatable() ? assemblyOfRelocatable(needsImage)
            : needsImage    ? assemblyOfImage(session_.write(stem + ".image", image()), {symbol})
                            : "";
        Words command = frontEnd_.forHostBitcode();
        add(command, {session_.write(stem + ".bc", host.finish(symbol, assembly)), "-o", output});
        session_.runOrFail(command);
    }

    const Session &session_;
    const Options &options_;
    Input source_;
    std::string unit_;
    FrontEnd frontEnd_;
    bool hasWiderWarps_;
    std::string withWiderWarps_; // The host's bitcode, or nothing if that trial failed.
    mutable std::string preprocessed_;
    std::vector<Pass> passes_; // The host's is first.
    std::optional<HostCode> host_;
    // The host pass is the first to start, so the others may wait for it.
    std::latch hostPassEnded_{1};
    // A file without kernels or variables needs none, and neither does one that has failed.
    std::atomic<bool> needsDevicePasses_ = true;
};

} // namespace

Words compileKernelFile(const Session &session, const Targets &targets, const Input &source,
                        const std::string &output) {
    return KernelFile(session, targets, source).compile(output);
}

} // namespace gpuabi::cc
