#include "host/parts.hpp"

namespace gpuabi::host {
namespace {

using backend::SharedName;

class Sharing final : public backend::Sharing {
public:
    Sharing(Heap &heap, Objects &objects) : heap_(heap), objects_(objects) {}

    SharedName shareMemory(void *base) override { return heap_.nameOf(base); }
    void *openMemory(const SharedName &name) override { return heap_.open(name); }

    void closeMemory(void *base) override {
        Context::entered->synchronize();
        heap_.free(base);
    }

    SharedName shareEvent(gpuEvent_t event) override {
        return objects_.find(event)->shared()->name();
    }

    gpuEvent_t openEvent(const SharedName &name) override {
        return objects_.events.add(
            std::make_shared<Event>(false, std::make_shared<SharedEvent>(name)));
    }

private:
    Heap &heap_;
    Objects &objects_;
};

} // namespace

std::unique_ptr<backend::Sharing> makeSharing(Heap &heap, Objects &objects) {
    return std::make_unique<Sharing>(heap, objects);
}

} // namespace gpuabi::host
