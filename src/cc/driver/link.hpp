// Links through the host compiler. Each function takes the link's words in their order, with
// objects in place of the sources.
#pragma once

#include "cc/driver/session.hpp"

namespace gpuabi::cc {

// Makes a program or a shared library, with a device link if its objects need one.
void link(const Session &session, const Words &inputs, const std::string &output);

// Makes the object of -dlink. It cannot know which members of a static library the program will
// use, so it takes them all.
void linkDeviceCode(const Session &session, const Words &inputs, const std::string &output);

void archive(const Session &session, const Words &inputs, const std::string &output);

} // namespace gpuabi::cc
