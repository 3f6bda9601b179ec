#pragma once

// Setting up UDP and unix datagram sockets. What can fail throws.

#include <memory>
#include <string>
#include <vector>

#include <sluice/channel/channel_driver.hpp>
#include <sluice/transport/datagram_options.hpp>

namespace sluice::detail {

/// All on one port. A unix name gets only one.
std::vector<std::unique_ptr<channel_driver>> bind_datagrams(const address& where, std::size_t count,
                                                            const datagram_options& options);

/// To the first of `remotes` that has a route, or else it throws the first error. `local` may be no address.
std::unique_ptr<channel_driver> connect_datagrams(const std::vector<address>& remotes, const address& local,
                                                  const datagram_options& options);

std::unique_ptr<channel_driver> adopt_datagrams(descriptor socket, const datagram_options& options);

/// Applies the multicast options that are not at their defaults, and joins the groups (multicast.cpp).
void apply_multicast(int socket, address::family family, const datagram_options& options,
                     const std::string& doing);

}  // namespace sluice::detail
