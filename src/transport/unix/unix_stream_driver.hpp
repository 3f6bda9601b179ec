#pragma once

#include <memory>

#include <sluice/channel/channel_driver.hpp>

#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

/// For a connected unix stream socket.
std::unique_ptr<channel_driver> make_unix_stream_driver(bound_socket connected, const address& local,
                                                        const address& remote, unsigned max_descriptors);

}  // namespace sluice::detail
