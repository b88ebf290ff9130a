// The interface through which a back end compiles CUDA or HIP C++ at run time.
#pragma once

#include "backend/modules.hpp"

#include <optional>
#include <set>

namespace gpuabi::backend {

// The text has only \n as line ends, and no byte-order mark.
struct SourceFile {
    std::string name;
    std::string text;
};

enum class WarpSize { fromSource, fixedAt32, native };

struct CompileOptions {
    std::vector<std::string> includeFolders; // These paths are absolute.
    std::vector<std::string> macros; // Each is "-DNAME=VALUE" or "-UNAME", in the order given.
    int standard = 17;
    int optimization = 3;
    bool debugInfo = false;
    bool lineInfo = false;
    bool fastMath = false;
    bool fusedMultiplyAdd = true;
    WarpSize warpSize = WarpSize::fromSource; // Common code turns this into a macro.
    // These are passed to the compiler unchanged, after all others.
    std::vector<std::string> verbatim;
};

struct Program {
    SourceFile source;
    std::vector<SourceFile> headers; // Both "" and <> find these before any header on disk.
    CompileOptions options;
    std::vector<std::string> nameExpressions; // Each gets an entry in the image's symbols.
    // If it is not empty, this one of the headers is included before the source.
    std::string prelude = {};
};

// What a compiler takes from the system and the environment without being asked.
struct Implied {
    std::vector<std::string> includeFolders;
    std::vector<std::string> options;
    std::set<std::string> headers =
        {}; // It has these itself, and looks for them in no folder above.
};

// The files on which compiled code depends. Some may not exist, and are listed because they would
// change the code if they did.
struct Inputs {
    std::set<std::string> texts;
    // These are programs and libraries, which are too large to read.
    std::set<std::string> binaries;
};

struct Compiled {
    Image image;
    std::optional<Inputs> inputs; // It is empty if they cannot be known.
};

// A compiler needs no context. If none is installed that can be trusted with the device's
// architecture, the methods fail with gpuErrorJitCompilerNotFound and say what to install.
class Compiler {
public:
    virtual ~Compiler() = default;

    // Tells whether it comes with standard headers such as <stdint.h>.
    virtual bool hasStandardHeaders() const = 0;

    // Tells whether it can compile kernels with no prelude, as the vendors' compilers can.
    virtual bool hasOwnLanguage() const { return false; }

    // Returns a text that names the compiler's version and the target, and so differs whenever the
    // same program could give other code. It is quick, and compiles nothing.
    virtual std::string identity(int ordinal) = 0;

    virtual Implied implied() const { return {}; }

    // Blocks until the compile has ended. If the source has errors, it fails with
    // gpuErrorCompilationFailed, and the whole message is the compiler's log.
    virtual Image compile(int ordinal, const Program &program) = 0;

    // Compiles, and also lists the inputs that a scan of the program's include folders and the
    // implied ones would miss.
    virtual Compiled compileAndList(int ordinal, const Program &program) {
        return {compile(ordinal, program), Inputs()};
    }
};

} // namespace gpuabi::backend
