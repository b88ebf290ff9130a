// gpuabi info: what the library found, what it refused, and how it is set.
#include "command.hpp"
#include "layout.hpp"
#include "report.hpp"
#include "terminal.hpp"
#include "units.hpp"

namespace gpuabi::cli {
namespace {

constexpr ReportFormat format{"gpuabi-info", 1};
constexpr std::size_t detailIndent = 6;

constexpr std::string_view help = R"(Usage: gpuabi info [--json]

Shows the back ends, each vendor library that was tried and why it was refused,
every setting, and the devices. It also works when start-up fails, and says why.

Options:
  --json      Print the report as JSON.
  -h, --help  Show this help.

Exit status: 0 if all is well; 1 if there is no device, a back end is broken or
a setting is not understood; 2 for a mistake on the command line.
)";

/// The library gives an absent string as null or as empty, depending on the field.
std::optional<std::string> present(const char *text) {
    return text == nullptr || *text == '\0' ? std::nullopt : std::optional<std::string>(text);
}

const char *nameOf(gpuBackendState_t state) {
    switch (state) {
    case gpuBackendStateLoaded:
        return "loaded";
    case gpuBackendStateNotSelected:
        return "unselected";
    case gpuBackendStateAbsent:
        return "absent";
    case gpuBackendStateFailed:
        return "failed";
    }
    return "unknown";
}

std::optional<std::string> vendorVersion(const gpuBackendInfo &backend) {
    if (backend.version == 0) {
        return std::nullopt;
    }
    if (backend.backend == gpuBackendHip) {
        return std::to_string(backend.version / 10'000'000) + '.' +
               std::to_string(backend.version / 100'000 % 100) + '.' +
               std::to_string(backend.version % 100'000);
    }
    return formatVersion(backend.version);
}

std::string backendsSection(const Survey &survey) {
    std::string text = "Back ends\n";
    for (const gpuBackendInfo &backend : survey.backends) {
        text += std::string("  ") + backend.name + ": " + nameOf(backend.state);
        if (const auto version = vendorVersion(backend)) {
            text += ", version " + *version;
        }
        if (backend.state == gpuBackendStateLoaded) {
            text += ", " + formatCount(backend.deviceCount, "device") + '\n';
        } else {
            text += '\n' + formatParagraph(backend.reason, detailIndent);
        }
    }
    return text;
}

std::string librariesSection(const Survey &survey) {
    std::string text = survey.libraries.empty() ? "Libraries tried\n  none\n" : "Libraries tried\n";
    for (const gpuLibraryInfo &library : survey.libraries) {
        text += std::string("  ") + survey.nameOf(library.backend) + ": " +
                printable(library.path) + '\n';
        const auto refusal = present(library.refusal);
        text += formatParagraph(refusal ? "refused: " + *refusal : "in use", detailIndent);
    }
    return text;
}

std::string settingsSection(const Survey &survey) {
    std::string text = "Settings\n";
    for (const gpuSettingInfo &setting : survey.settings) {
        text += std::string("  ") + setting.name;
        text += setting.value == nullptr ? " (unset)\n" : '=' + printable(setting.value) + '\n';
        if (const auto problem = present(setting.problem)) {
            text += formatParagraph("NOT UNDERSTOOD: " + *problem, detailIndent);
        }
        text += formatParagraph(setting.help, detailIndent);
        text += formatParagraph(std::string("Accepts ") + setting.accepts +
                                    ". Default: " + present(setting.defaultValue).value_or("none"),
                                detailIndent);
    }
    return text;
}

std::string asText(const Survey &survey) {
    return "gpuabi " + libraryVersion() + "\n\n" + backendsSection(survey) + '\n' +
           librariesSection(survey) + '\n' + settingsSection(survey) + '\n' +
           devicesSection(survey) + '\n' + verdictSection(survey);
}

Json backendAsJson(const gpuBackendInfo &backend) {
    return Json::object({
        {"name", backend.name},
        {"state", nameOf(backend.state)},
        {"reason", present(backend.reason)},
        {"library", present(backend.library)},
        {"version", vendorVersion(backend)},
        {"device_count", backend.deviceCount},
    });
}

Json settingAsJson(const gpuSettingInfo &setting) {
    return Json::object({
        {"name", setting.name},
        {"value", setting.value == nullptr ? Json() : Json(setting.value)},
        {"default", present(setting.defaultValue)},
        {"accepts", setting.accepts},
        {"help", setting.help},
        {"problem", present(setting.problem)},
    });
}

std::string asJson(const Survey &survey) {
    const auto libraryAsJson = [&](const gpuLibraryInfo &library) {
        return Json::object({
            {"backend", survey.nameOf(library.backend)},
            {"path", library.path},
            {"refusal", present(library.refusal)},
        });
    };
    return jsonReport(format, survey,
                      {
                          {"backends", Json::array(survey.backends, backendAsJson)},
                          {"libraries", Json::array(survey.libraries, libraryAsJson)},
                          {"settings", Json::array(survey.settings, settingAsJson)},
                      });
}

bool run(Arguments &arguments) {
    const bool json = arguments.takeFlag("--json");
    arguments.refuseRest();
    const Survey survey = Survey::take();
    print(json ? asJson(survey) : asText(survey));
    return survey.problems.empty();
}

} // namespace

const Command infoCommand{"info", "Show back ends, libraries, settings and devices.", help, run};

} // namespace gpuabi::cli
