#include "module/bundle.hpp"

#include "backend/ptx_entries.hpp"
#include "context/properties.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <charconv>

namespace gpuabi {
namespace {

using backend::Image;
using SharedImage = std::shared_ptr<const Image>;

// What a name such as "sm_90a" or "compute_70" says.
struct Capability {
    int number = 0;
    char suffix = '\0'; // 'a' is for that GPU alone, and 'f' for its family.

    explicit Capability(std::string_view name) {
        name.remove_prefix(name.find('_') + 1);
        const char *end = std::from_chars(name.begin(), name.end(), number).ptr;
        suffix = end != name.end() ? *end : '\0';
    }

    bool runsOn(const Capability &device, bool isPtx) const {
        if (suffix == 'a') {
            return number == device.number;
        }
        const bool isSameFamily = number / 10 == device.number / 10;
        return number <= device.number && (isSameFamily || (isPtx && suffix == '\0'));
    }

    auto operator<=>(const Capability &) const = default;
};

const Image::Part *newestFor(const Image &bundle, Image::Format format, const Capability &device) {
    const Image::Part *newest = nullptr;
    for (const Image::Part &part : bundle.parts) {
        const Capability own(part.target);
        if (part.format == format && own.runsOn(device, format == Image::Format::ptx) &&
            (newest == nullptr || own > Capability(newest->target))) {
            newest = &part;
        }
    }
    return newest;
}

std::shared_ptr<Image> copyOf(const Image &bundle, const Image::Part &part) {
    const auto bytes = std::span(bundle.bytes).subspan(part.offset, part.size);
    auto image = std::make_shared<Image>(Image{part.format, {bytes.begin(), bytes.end()}});
    if (part.format == Image::Format::ptx) {
        image->bytes.emplace_back();
        image->ptxEntries = backend::entriesIn(reinterpret_cast<const char *>(image->bytes.data()));
    }
    return image;
}

SharedImage cubinOrPtxFor(const Image &bundle, const Device &device) {
    const Capability capability(factsOf(device).architecture);
    const Image::Part *ptx = newestFor(bundle, Image::Format::ptx, capability);
    SharedImage portable = ptx ? copyOf(bundle, *ptx) : nullptr;
    const Image::Part *cubin = newestFor(bundle, Image::Format::cubin, capability);
    if (cubin == nullptr) {
        return portable;
    }
    const std::shared_ptr<Image> native = copyOf(bundle, *cubin);
    native->ptxEntries = portable ? portable->ptxEntries : "";
    native->fallback = portable;
    return native;
}

SharedImage hostCodeIn(const Image &bundle) {
    utsname system{};
    uname(&system);
    const auto part = std::ranges::find_if(bundle.parts, [&](const Image::Part &each) {
        return each.format == Image::Format::hostCode && each.target == system.machine;
    });
    return part != bundle.parts.end() ? copyOf(bundle, *part) : nullptr;
}

bool takes(const Device &device, Image::Format format) {
    return device.driver.modules && device.driver.modules->takes(format);
}

// Devices of one architecture share the copy of their part.
class BundleParts {
public:
    explicit BundleParts(SharedImage bundle) : bundle_(std::move(bundle)) {}

    SharedImage imageFor(const Device &device) {
        const std::string architecture = factsOf(device).architecture;
        std::unique_lock lock(mutex_);
        if (const auto known = chosen_.find(architecture); known != chosen_.end()) {
            return known->second;
        }
        lock.unlock();
        SharedImage part;
        if (takes(device, Image::Format::cubin)) {
            part = cubinOrPtxFor(*bundle_, device);
        } else if (takes(device, Image::Format::hostCode)) {
            part = hostCodeIn(*bundle_);
        }
        lock.lock();
        return chosen_.try_emplace(architecture, part ? part : bundle_).first->second;
    }

private:
    const SharedImage bundle_;
    Mutex<LockRank::innermost> mutex_;
    std::map<std::string, SharedImage> chosen_;
};

} // namespace

Images imagesOf(Image image) {
    auto whole = std::make_shared<const Image>(std::move(image));
    if (whole->format != Image::Format::bundle) {
        return [whole](const Device &) { return whole; };
    }
    return std::bind_front(&BundleParts::imageFor, std::make_shared<BundleParts>(whole));
}

std::string adviceForMissingPart(const Image &bundle, const Device &device) {
    std::string targets;
    bool hasBackend = false;
    for (const Image::Part &part : bundle.parts) {
        targets += concat(targets.empty() ? "" : ", ", part.target);
        hasBackend = hasBackend || takes(device, part.format);
    }
    const std::string architecture = factsOf(device).architecture;
    const std::string processor = architecture.substr(0, architecture.find(':'));
    std::string flags = "--targets=host";
    if (takes(device, Image::Format::cubin)) {
        flags = concat("-arch=", processor, hasBackend ? "" : " and --targets=nvidia");
    } else if (takes(device, Image::Format::codeObject)) {
        flags = concat("--offload-arch=", processor, hasBackend ? "" : " and --targets=amd");
    }
    return concat("It has code for ", targets.empty() ? "nothing" : targets,
                  ". Compile for that too, by adding ", flags,
                  " to the flags of gpuabi-cc, or use another device.");
}

} // namespace gpuabi
