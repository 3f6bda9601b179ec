#pragma once

// Descriptors that come from elsewhere, for the bootstraps' `adopt`.

#include <memory>
#include <string>
#include <vector>

#include <sluice/base/descriptor.hpp>
#include <sluice/channel/channel_driver.hpp>

namespace sluice {

struct activated_socket {
  /// The unit's `FileDescriptorName=`, or "unknown". Several sockets can have the same.
  std::string name;
  descriptor socket;
};

/// Takes the sockets that systemd has passed to this process, in their order. There are none if it was not
/// started that way, or on a second call. Throws if the variables that describe them are wrong.
///
/// It removes those variables from the environment, so call it before any thread starts. A server needs it
/// only if it does not know its address: `bind` takes the socket that was passed for that by itself.
[[nodiscard]] std::vector<activated_socket> activated_sockets();

/// Makes one connection of two pipes, sockets or terminals, such as a child's or this process's standard
/// input and output. Throws if one is something else.
///
/// They are non-blocking, also for other processes that share them, until the channel closes them. One of
/// this process's standard streams is replaced by /dev/null at once, so that nothing else is printed to it.
[[nodiscard]] std::unique_ptr<channel_driver> pipe_driver(descriptor input, descriptor output);

}  // namespace sluice
