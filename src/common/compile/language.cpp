#include "compile/language.hpp"

#include "base/log.hpp"
#include "compile/includes.hpp"
#include "compile/supplied_headers.hpp"

#include <utility>

namespace gpuabi {
namespace {

using backend::Compiled;
using backend::Program;
using backend::WarpSize;

// On a warp of 64 lanes, any use of a 32-bit mask is an error that shows this name. Unlike a search
// of the source, that ignores the code which the preprocessor leaves out.
constexpr std::string_view narrowMask = "GpuabiNarrowMask";

// An option such as -DT=float must not change the language, so it becomes a directive after it.
// The macros that are meant for the language or for a library stay options.
void addPrelude(Program &program) {
    std::string text = "#include <gpuabi/language/language.h>\n";
    for (const std::string &option : std::exchange(program.options.macros, {})) {
        const std::size_t equals = option.find('=');
        const std::string name = option.substr(0, equals).substr(2);
        if (name.starts_with('_') || name.starts_with("GPUABI_") || name == "NDEBUG") {
            program.options.macros.push_back(option);
        } else if (option.starts_with("-U")) {
            text += concat("#undef ", name, "\n");
        } else {
            // The blank line keeps a value that ends in a backslash from taking the next one.
            text += concat("#define ", name, " ",
                           equals == option.npos ? "1" : option.substr(equals + 1), "\n\n");
        }
    }
    program.prelude = "gpuabi/prelude.h";
    program.headers.push_back({program.prelude, std::move(text)});
}

class CompilerWithLanguage final : public backend::Compiler {
public:
    explicit CompilerWithLanguage(std::unique_ptr<Compiler> compiler)
        : compiler_(std::move(compiler)) {}

    bool hasStandardHeaders() const override { return true; }

    std::string identity(int ordinal) override {
        return concat(compiler_->identity(ordinal), "\nlanguage ", digestOfSuppliedHeaders());
    }

    backend::Implied implied() const override {
        backend::Implied implied = compiler_->implied();
        implied.headers = namesOfSuppliedHeaders(*compiler_);
        return implied;
    }

    backend::Image compile(int ordinal, const Program &program) override {
        return inFirstForm(program,
                           [&](const Program &whole) {
                               return Compiled{compiler_->compile(ordinal, whole), std::nullopt};
                           })
            .image;
    }

    Compiled compileAndList(int ordinal, const Program &program) override {
        return inFirstForm(program, [&](const Program &whole) {
            return compiler_->compileAndList(ordinal, whole);
        });
    }

private:
    // Compiles the program in the language. Failing that, it may need something that only the
    // vendor's own headers have, or declare a name that the language has too.
    Compiled inFirstForm(const Program &program, const auto &attempt) const {
        try {
            return inLanguage(program, program.options.warpSize, attempt);
        } catch (const Error &error) {
            if (error.code() != gpuErrorCompilationFailed || !compiler_->hasOwnLanguage() ||
                program.options.warpSize == WarpSize::fixedAt32) {
                throw;
            }
            if (std::optional<Compiled> compiled = inVendorsLanguage(program, attempt)) {
                log::write(log::load, program.source.name,
                           " compiled only with the vendor's own headers");
                return std::move(*compiled);
            }
            throw;
        }
    }

    Compiled inLanguage(const Program &program, WarpSize warpSize, const auto &attempt) const {
        Program whole = program;
        addPrelude(whole);
        addBasicHeaders(whole, *compiler_);
        addLibraryHeaders(whole, *compiler_);
        if (warpSize != WarpSize::native) {
            whole.options.macros.emplace_back(warpSize == WarpSize::fixedAt32
                                                  ? "-DGPUABI_WARP_SIZE=32"
                                                  : "-DGPUABI_WARP_SIZE_FROM_SOURCE");
        }
        try {
            return attempt(whole);
        } catch (const Error &error) {
            if (warpSize != WarpSize::fromSource ||
                std::string_view(error.what()).find(narrowMask) == std::string_view::npos) {
                throw;
            }
        }
        return inLanguage(program, WarpSize::fixedAt32, attempt);
    }

    std::optional<Compiled> inVendorsLanguage(Program program, const auto &attempt) const {
        addBasicHeaders(program, *compiler_);
        try {
            Compiled compiled = attempt(program);
            // Headers on disk may now have taken the place of ours, and the cache's key lacks them.
            const auto files = includedFiles(program, compiler_->implied());
            if (!files) {
                compiled.inputs.reset();
            } else if (compiled.inputs) {
                for (const auto &[path, digest] : *files) {
                    compiled.inputs->texts.insert(path);
                }
            }
            return compiled;
        } catch (const Error &error) {
            if (error.code() != gpuErrorCompilationFailed) {
                throw;
            }
            return std::nullopt;
        }
    }

    const std::unique_ptr<Compiler> compiler_;
};

} // namespace

std::unique_ptr<backend::Compiler> withLanguage(std::unique_ptr<backend::Compiler> compiler) {
    return compiler ? std::make_unique<CompilerWithLanguage>(std::move(compiler)) : nullptr;
}

} // namespace gpuabi
