#pragma once

// Sending and receiving on unix sockets, with the descriptors that go along.

#include <span>
#include <vector>

#include <sluice/base/descriptor.hpp>

#include "base/kernel_address.hpp"
#include "base/system_call.hpp"

namespace sluice::detail {

struct unix_input {
  bool met_descriptors() const noexcept { return !descriptors.empty() || lost_descriptors; }

  /// Fails if the kernel has dropped some, or there are more than `most`.
  result<void> check_descriptors(unsigned most) const;

  std::size_t size = 0;
  std::vector<descriptor> descriptors = {};
  bool lost_descriptors = false;
  bool met_controls = false;  ///< Descriptors, or what an option asks for, such as the sender's credentials.
  kernel_address sender = {};
};

system_result<unix_input> receive_on_unix(int socket, std::span<char> room, int flags);

/// `header` has the bytes and any address. There are no more `passed` than `descriptors::most`.
system_result<std::size_t> send_on_unix(int socket, msghdr header, std::span<const descriptor> passed);

/// Fails if the kernel would not pass so many at once.
result<void> check_descriptors_to_send(std::size_t count);

}  // namespace sluice::detail
