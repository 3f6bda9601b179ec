#pragma once

#include <cstdint>

namespace sluice::websocket::detail {

/// An end of the connection. The client is the one that asked for the upgrade.
enum class side : std::uint8_t { client, server };

constexpr side peer_of(side ours) noexcept { return ours == side::server ? side::client : side::server; }

}  // namespace sluice::websocket::detail
