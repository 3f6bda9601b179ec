#pragma once

// Setting up TCP and unix sockets. What can fail throws, and `doing` starts the error's message.

#include <cstddef>
#include <string>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>
#include <sluice/transport/socket_options.hpp>

#include "base/socket_calls.hpp"
#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

/// All on one port; a unix name gets only one. TCP connections inherit `children` from the listener, so they
/// cost no system call each, and a bad one fails here.
std::vector<bound_socket> open_listeners(const address& where, std::size_t count,
                                         const listener_options& options, const socket_options& children);

bound_socket open_for_connect(const address& remote, const address& local, const socket_options& options);

/// The socket becomes writable when the attempt is over, and `finish_connect` then says how it went. False
/// means that a unix listener's backlog is full: nothing has begun, and nothing will say when to try again.
bool start_connect(int socket, const address& remote);
void finish_connect(int socket, const address& remote);

void apply_options(int socket, address::family family, const socket_options& options,
                   const std::string& doing);
void apply_options(int socket, const std::vector<raw_socket_option>& options, const std::string& doing);

/// Fails if they never will be, because the connection has been reset.
system_result<std::size_t> unacknowledged_bytes(int socket) noexcept;

/// Only for the channel's loop.
result<int> socket_of(const channel& any);

// These are for datagram sockets too.

/// Throws unless a socket can have it.
void check_address(const address& where, const std::string& doing);

bound_socket bind_socket(descriptor socket, const address& where, const socket_file_options& file,
                         const std::string& doing);

/// It stays unbound if `local` is no address.
bound_socket bind_for_connect(descriptor socket, const address& local, const address& remote,
                              const socket_file_options& file, const std::string& doing);

inline address any_ipv4(std::uint16_t port) noexcept { return {std::array<std::uint8_t, 4>{}, port}; }

/// Returns `open(where)`. On a kernel without IPv6, "every interface" is every IPv4 one.
template <class Open>
bound_socket with_ipv4_if_need_be(const address& where, bool ipv6_only, Open open) {
  try {
    return open(where);
  } catch (const error& refused) {
    const bool can_use_ipv4 = where == address::any(where.port()) && !ipv6_only;
    if (refused != std::errc::address_family_not_supported || !can_use_ipv4) throw;
    return open(any_ipv4(where.port()));
  }
}

}  // namespace sluice::detail
