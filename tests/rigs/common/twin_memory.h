// How a twin's plain loads and stores reach the memory of its GPU, and no other.
//
// The compiler makes the twin announce each access. The rig checks it to the byte, lends the page
// at the GPU's address, and carries the bytes between that page and where they really lie. So the
// twin works with the very addresses that the launch carried. The compiler announces neither atomic
// operations nor copies of whole structs, so a twin must do without them.
#pragma once

#include <functional>

namespace rig {

// Gives false if an access was a violation. That ends `twin` by a jump, so it must hold nothing
// that has a destructor. Twins run one at a time, since their GPUs may share a page.
bool runWithMemoryOf(int gpu, const std::function<void()> &twin);

} // namespace rig
