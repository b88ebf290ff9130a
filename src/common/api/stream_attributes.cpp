// The hints of a stream. They are checked here, so that a bad one fails on every back end.
#include "api/boundary.hpp"

using namespace gpuabi;

namespace {

void checkStreamAttribute(gpuStreamAttrID id) {
    if (id != gpuStreamAttributeAccessPolicyWindow &&
        id != gpuStreamAttributeSynchronizationPolicy && id != gpuStreamAttributePriority) {
        fail(gpuErrorInvalidValue, static_cast<int>(id),
             " is not a gpuStreamAttrID. Use one of its enumerators.");
    }
}

void checkWindow(const gpuAccessPolicyWindow &window) {
    if (window.num_bytes == 0) {
        return;
    }
    if (const bool isShare = window.hitRatio >= 0 && window.hitRatio <= 1; !isShare) {
        fail(gpuErrorInvalidValue, "hitRatio is out of range. Pass a share from 0 to 1.");
    }
    checkEnumerator(window.hitProp, gpuAccessPropertyNormal, gpuAccessPropertyPersisting,
                    "gpuAccessProperty");
    checkEnumerator(window.missProp, gpuAccessPropertyNormal, gpuAccessPropertyStreaming,
                    "gpuAccessProperty that a miss can have");
}

} // namespace

gpuError_t gpuStreamSetAttribute(gpuStream_t stream, gpuStreamAttrID attribute,
                                 const gpuStreamAttrValue *value) {
    return call(__func__, [&](Runtime &runtime) {
        checkStreamAttribute(attribute);
        checkNotNull(value, "the value's address");
        if (attribute == gpuStreamAttributeAccessPolicyWindow) {
            checkWindow(value->accessPolicyWindow);
        } else if (attribute == gpuStreamAttributeSynchronizationPolicy) {
            checkEnumerator(value->syncPolicy, gpuSyncPolicyAuto, gpuSyncPolicyBlockingSync,
                            "gpuSynchronizationPolicy");
        }
        Stream(runtime.streams.resolve(stream)).setAttribute(attribute, *value);
    });
}

gpuError_t gpuStreamGetAttribute(gpuStream_t stream, gpuStreamAttrID attribute,
                                 gpuStreamAttrValue *value) {
    return callToGet(__func__, value, [&](Runtime &runtime) {
        checkStreamAttribute(attribute);
        return Stream(runtime.streams.resolve(stream)).attribute(attribute);
    });
}

gpuError_t gpuStreamCopyAttributes(gpuStream_t dst, gpuStream_t src) {
    return call(__func__, [&](Runtime &runtime) {
        const Stream target(runtime.streams.resolve(dst));
        const Stream source(runtime.streams.resolve(src));
        if (&target.context() != &source.context()) {
            fail(gpuErrorInvalidValue,
                 "the streams are in different contexts. Create both in one.");
        }
        for (const gpuStreamAttrID id :
             {gpuStreamAttributeAccessPolicyWindow, gpuStreamAttributeSynchronizationPolicy}) {
            target.setAttribute(id, source.attribute(id));
        }
    });
}
