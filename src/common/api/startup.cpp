#include "api/startup.hpp"

#include "base/log.hpp"
#include "base/os/floating_point.hpp"
#include "compile/cache.hpp"
#include "compile/language.hpp"
#include "cuda/vendor.hpp"
#include "hip/vendor.hpp"
#include "host/driver.hpp"

namespace gpuabi {
namespace {

backend::Outcome load(gpuBackend_t kind, const Settings &settings) {
    const bool named = !settings.backends.empty();
    if (kind == gpuBackendCuda) {
        return backend::load(cuda::vendor(settings.nvrtcLibrary), settings.cudaLibrary, named);
    }
    if (kind == gpuBackendHip) {
        return backend::load(hip::vendor(), settings.hipLibrary, named);
    }
    return {gpuBackendStateLoaded, "", {}, host::open(settings.hostDevices)};
}

std::string problemsOf(const std::vector<SettingReading> &readings) {
    std::string problems;
    for (const SettingReading &reading : readings) {
        if (reading.problem) {
            problems += concat(problems.empty() ? "" : " ", *reading.problem);
        }
    }
    return problems;
}

} // namespace

Startup::Startup() {
    const WithoutTraps withoutTraps;
    Settings values;
    settings = readSettings(values);
    partsPerGpu = values.split;
    log::enable(values.logTopics);
    const std::string problems = problemsOf(settings);
    for (backend::Outcome &outcome : backends) {
        outcome.reason =
            problems.empty() ? "not named in GPUABI_BACKENDS" : "a setting is not understood";
    }
    if (!problems.empty()) {
        failure.emplace(gpuErrorInvalidValue, problems);
        return;
    }

    const bool named = !values.backends.empty();
    std::vector<backend::Driver *> drivers;
    std::string refusals;
    for (const gpuBackend_t kind :
         named ? values.backends : std::vector{gpuBackendCuda, gpuBackendHip}) {
        const backend::Outcome &outcome = backends[kind] = load(kind, values);
        if (outcome.driver) {
            outcome.driver->compiler =
                withCache(withLanguage(std::move(outcome.driver->compiler)), values);
            drivers.push_back(outcome.driver.get());
        } else {
            refusals += concat(" ", backendName(kind), ": ", outcome.reason, ".");
            log::write(log::load, backendName(kind), " is not loaded: ", outcome.reason);
        }
    }
    if (named && !refusals.empty()) {
        failure.emplace(gpuErrorNoDevice,
                        concat("a back end that GPUABI_BACKENDS names has no device.", refusals,
                               " Repair it, or take it off the list."));
    } else if (drivers.empty()) {
        failure.emplace(
            gpuErrorNoDevice,
            concat("no GPU was found.", refusals,
                   " Install the GPU's driver, or set GPUABI_BACKENDS=host to run on the CPU."));
    } else {
        runtime = std::make_unique<Runtime>(std::move(drivers), values);
    }
}

} // namespace gpuabi
