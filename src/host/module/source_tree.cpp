#include "host/module/source_tree.hpp"

#include "backend/compilation.hpp"
#include "support/host_code.hpp"

#include <algorithm>
#include <charconv>

namespace gpuabi::host {
namespace {

// The folder is deep, so that an #include with ".." cannot reach the temporary folder, where
// anyone can write.
constexpr std::string_view headerFolder = "1/2/3/4/5/6/7/8/";

// Labels the text, so that messages, __FILE__ and debuggers use this name and not the path.
std::string named(std::string_view name, std::string_view text) {
    return backend::withOwnName({std::string(name), std::string(text)});
}

// Embeds the source in the module. A debugger can save it to a file, and so list a source that was
// only ever in memory.
std::string copyOf(std::string_view source) {
    std::string text = "__attribute__((device)) unsigned char gpuabi_source[] = {";
    for (const char character : source) {
        text += concat(static_cast<unsigned char>(character), ",");
    }
    return text + "};\n";
}

// The blank line keeps a source that ends in a backslash from swallowing the next line.
std::string mainText(const backend::Program &program) {
    std::string text = named("<gpuabi>", concat("#include <", program.prelude, ">\n"));
    text += program.options.debugInfo ? copyOf(program.source.text) : "";
    text +=
        concat(backend::withOwnName(program.source), program.nameExpressions.empty() ? "" : "\n");
    for (std::size_t index = 0; index < program.nameExpressions.size(); ++index) {
        const std::string_view expression = trimmed(program.nameExpressions[index]);
        text +=
            named(concat("name expression ", expression),
                  concat("__attribute__((device)) void *", aliasOfExpression(index), " = (void *)(",
                         expression.starts_with('&') ? "" : "&", expression, ");\n"));
    }
    return text;
}

// Returns the source line that a message such as "kernel.cu:12: error: ..." refers to, if it is in
// this file.
std::string_view excerpt(std::string_view message, const backend::SourceFile &file) {
    if (!message.starts_with(file.name + ":")) {
        return {};
    }
    unsigned line = 0;
    std::from_chars(message.data() + file.name.size() + 1, message.data() + message.size(), line);
    std::string_view text = line > 0 ? file.text : std::string_view();
    for (; line > 1 && !text.empty(); --line) {
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    constexpr std::size_t longest = 200;
    return trimmed(text.substr(0, std::min(text.find('\n'), longest)));
}

} // namespace

std::string aliasOfExpression(std::size_t index) {
    return concat(host_code::aliasPrefix, index);
}

Words writeSources(const Workspace &workspace, const backend::Program &program) {
    for (const backend::SourceFile &header : program.headers) {
        workspace.write(concat(headerFolder, header.name), backend::withOwnName(header));
    }
    Words arguments{"-I", workspace.pathOf(headerFolder)};
    for (const std::string &folder : program.options.includeFolders) {
        arguments.insert(arguments.end(), {"-I", folder});
    }
    arguments.push_back(workspace.write("1/2/3/4/5/6/7/main/module.cpp", mainText(program)));
    return arguments;
}

std::string readableLog(std::string log, const Workspace &workspace,
                        const backend::Program &program) {
    for (const std::string_view folder : {headerFolder, {}}) {
        log = backend::replaced(std::move(log), workspace.pathOf(folder), "");
    }
    std::string readable;
    for (const std::string_view message : split(log, "\n")) {
        readable += concat(message, "\n");
        if (message.find(" error: ") == message.npos) {
            continue;
        }
        std::string_view line = excerpt(message, program.source);
        for (const backend::SourceFile &header : program.headers) {
            line = line.empty() ? excerpt(message, header) : line;
        }
        readable += line.empty() ? "" : concat("    ", line, "\n");
    }
    return readable;
}

} // namespace gpuabi::host
