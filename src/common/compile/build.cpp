#include "compile/build.hpp"

#include "base/os/files.hpp"
#include "base/os/floating_point.hpp"
#include "compile/options.hpp"
#include "context/properties.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gpuabi {
namespace {

using backend::Image;

// The compilers differ in where they accept a byte-order mark or a carriage return, so both are
// removed.
void makePlain(std::string &text) {
    std::string plain;
    for (std::size_t at = text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
         at < text.size(); ++at) {
        if (text[at] != '\r' || text[at + 1] != '\n') {
            plain += text[at] == '\r' ? '\n' : text[at];
        }
    }
    text = plain.ends_with('\n') ? std::move(plain) : plain + '\n';
}

// Some compilers write the headers to a folder, and a name must not lead out of it.
void checkHeaderNames(const std::vector<backend::SourceFile> &headers) {
    std::set<std::string_view> seen;
    for (const backend::SourceFile &header : headers) {
        const std::string &name = header.name;
        if (name.empty() || name.starts_with('/') || name.ends_with('/') ||
            std::ranges::count(split(name, "/"), "..") > 0) {
            fail(gpuErrorInvalidValue, "a header is named \"", name,
                 "\". Give a file's name, or a relative path with no \"..\".");
        }
        if (!seen.insert(name).second) {
            fail(gpuErrorInvalidValue, "two headers are named \"", name, "\". Give each once.");
        }
    }
}

void prepare(Sources &sources) {
    checkHeaderNames(sources.headers);
    makePlain(sources.source.text);
    for (backend::SourceFile &header : sources.headers) {
        makePlain(header.text);
    }
    std::vector<std::string> &expressions = sources.nameExpressions;
    if (std::ranges::any_of(expressions, [](auto &each) { return trimmed(each).empty(); })) {
        fail(gpuErrorInvalidValue, "a name expression is empty. Name a kernel or a variable.");
    }
    std::ranges::sort(expressions);
    expressions.erase(std::ranges::unique(expressions).begin(), expressions.end());
}

backend::Program programFor(const Sources &sources, const backend::Driver &driver) {
    return {sources.source, sources.headers, parseOptions(sources.options, driver.kind),
            sources.nameExpressions};
}

std::variant<std::shared_ptr<const Image>, Error> compileFor(const Device &device,
                                                             const Sources &sources) {
    const std::string target =
        concat("device ", device.id, " (", factsOf(device).architecture, ")");
    try {
        if (!device.driver.compiler) {
            fail(gpuErrorJitCompilerNotFound, "its back end has no compiler.");
        }
        return std::make_shared<const Image>(
            device.driver.compiler->compile(device.ordinal, programFor(sources, device.driver)));
    } catch (const Error &error) {
        if (error.code() == gpuErrorJitCompilerNotFound) {
            return Error(error.code(),
                         concat("nothing can be compiled for ", target, ": ", error.what()));
        }
        if (error.code() == gpuErrorCompilationFailed) {
            fail(error.code(), sources.source.name, " did not compile for ", target, ":\n",
                 trimmed(error.what()));
        }
        throw;
    }
}

} // namespace

Build::Build(Sources sources, DeviceList &devices, const Device &needed)
    : byDevice_(static_cast<std::size_t>(devices.count())) {
    prepare(sources);
    const WithoutTraps withoutTraps;
    std::map<std::pair<gpuBackend_t, std::string>, int> firstOfKind;
    const auto compile = [&](const Device &device) {
        const auto [first, isNew] =
            firstOfKind.try_emplace({device.driver.kind, factsOf(device).architecture}, device.id);
        byDevice_[device.id] = isNew ? compileFor(device, sources) : byDevice_[first->second];
    };
    compile(needed);
    imageFor(needed);
    for (int id = 0; id < devices.count(); ++id) {
        compile(devices.at(id));
    }
}

std::shared_ptr<const Image> Build::imageFor(const Device &device) const {
    if (const Error *refusal = std::get_if<Error>(&byDevice_[device.id])) {
        throw Error(*refusal);
    }
    return std::get<std::shared_ptr<const Image>>(byDevice_[device.id]);
}

} // namespace gpuabi
