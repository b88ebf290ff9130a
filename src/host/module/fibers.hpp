// Calls a kernel's code so that it can return from any depth, and can be resumed there.
#pragma once

#include "base/os/pages.hpp"
#include "support/host_code.hpp"

#include <vector>

namespace gpuabi::host {

struct RegionCall {
    host_code::Region region;
    const host_code::Span *span;
    host_code::Thread *thread;
    const std::byte *arguments;
    host_code::Rows *rows;
    std::byte *locals;
};

// No sanitizer sees these switches, so no frame of the library's may lie between the two sides.
extern "C" {
// Makes the call on the stack that ends at `top`, or on the caller's if that is null.
void gpuabiEnter(const RegionCall *call, std::byte *top);
// Exchanges the running stack with the thread's other one. It is the thread's `leave`.
void gpuabiSwitch(host_code::Thread *thread);
}

// A block's fibers take turns on one stack, which has a guard page. When one waits, its frames are
// copied away, and later back to the same place. That is safe, since no GPU thread can see
// another's local variables. A stack for each would pass the system's limit on mappings.
class Fibers {
public:
    explicit Fibers(unsigned count);

    // Each returns when the fiber of the call's thread has ended, failed or reached a wait.
    void start(const RegionCall &call);
    void resume(const RegionCall &call);

private:
    std::byte *top() const { return stack_.data() + stack_.size(); }
    void saveIfWaiting(const RegionCall &call);

    Pages stack_;
    std::vector<std::vector<std::byte>> frames_;
};

} // namespace gpuabi::host
