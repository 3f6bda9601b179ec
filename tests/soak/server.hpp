#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

namespace sluice::soak {

/// One for each poller and kind of handler. Each has a loopback address of its own, so that ports last.
using server_addresses = std::array<address, 6>;

/// The server, in a child process that ends when this object or this process does.
class server_process {
 public:
  /// Returns once it listens. Call it before any thread starts.
  server_process();

  const server_addresses& addresses() const noexcept { return addresses_; }

  double resident_mebibytes() const;
  std::size_t descriptors() const;

  /// Shuts it down gracefully. Returns whether it exited by itself, having logged no warning or error.
  bool stop();

 private:
  pid_t id_ = 0;
  descriptor lifeline_;
  server_addresses addresses_;
};

}  // namespace sluice::soak
