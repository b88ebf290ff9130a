#include "backend/entry_point.hpp"

#include "base/error.hpp"

namespace gpuabi::backend {

void *Binding::resolve(const char *name, bool required) const {
    void *symbol = library_->symbol(name);
    if (symbol == nullptr && required) {
        fail(gpuErrorInsufficientDriver, "it lacks ", name,
             ", so it is too old or another library");
    }
    return symbol;
}

void Binding::raise(const char *call, int result) const {
    const gpuError_t code = translate(result);
    fail(code, errorText(code), " (", call, " returned ", nameOf(result), ", ", result, "). ",
         errorAdvice(code));
}

void Binding::raiseMissing(const char *call) {
    fail(gpuErrorNotSupported, "the vendor's library lacks ", call, ". Install a newer one.");
}

} // namespace gpuabi::backend
