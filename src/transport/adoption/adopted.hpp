#pragma once

// Checking and preparing descriptors that come from elsewhere. What can fail throws.

#include <cstdint>
#include <string>
#include <string_view>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

enum class socket_use : std::uint8_t { listener, connection, datagrams };

/// Checks that it is a TCP, UDP or unix socket for that use, and calls `make_ours`. Returns its family.
address::family adopt_socket(const descriptor& socket, socket_use use);

/// Makes it non-blocking and closed on exec.
void make_ours(const descriptor& adopted);

system_result<int> set_blocking(int number, bool on) noexcept;

/// The start of an error's message.
std::string adopting(const descriptor& adopted);

/// Keeps a simulation from reaching the real network.
void refuse_in_simulation(const std::string& doing, std::string_view lacking);

}  // namespace sluice::detail
