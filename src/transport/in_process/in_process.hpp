#pragma once

// Channels between two pipelines of one process.

#include <array>
#include <memory>

#include <sluice/channel/channel_driver.hpp>

namespace sluice::detail {

/// The client's end, and the server's.
std::array<std::unique_ptr<channel_driver>, 2> make_in_process_pair(const address& server);

/// Takes the name until the driver is closed or dropped. Throws if it is taken.
std::unique_ptr<channel_driver> listen_in_process(const address& where, int backlog);

/// Throws if nobody listens there.
std::unique_ptr<channel_driver> connect_in_process(const address& remote);

}  // namespace sluice::detail
