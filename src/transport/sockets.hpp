#pragma once

// Setting up TCP sockets. What can fail throws.

#include <cstddef>
#include <string>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>
#include <sluice/transport/socket_options.hpp>

#include "base/socket_calls.hpp"

namespace sluice::detail {

/// All on one port. Connections inherit `children` from the listener, so they cost no system call each, and a
/// bad one fails here.
std::vector<descriptor> open_listeners(const address& where, std::size_t count,
                                       const listener_options& options, const socket_options& children);

/// The socket becomes writable when the attempt is over, and `finish_connect` then says how it went.
descriptor start_connect(const address& remote, const address& local, const socket_options& options);
void finish_connect(int socket, const address& remote);

/// `doing` starts the error's message.
void apply_options(int socket, const socket_options& options, const std::string& doing);
void apply_options(int socket, const std::vector<raw_socket_option>& options, const std::string& doing);

/// Fails if they never will be, because the connection has been reset.
system_result<std::size_t> unacknowledged_bytes(int socket) noexcept;

}  // namespace sluice::detail
