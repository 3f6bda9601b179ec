#pragma once

#include <string_view>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/transport/join.hpp>

namespace sluice {

/// Connects on `near`'s loop, and `join`s the two. Until then `near` reads nothing. It fails if the connect
/// does, and the connect is given up if it closes. Call it where `join` may be called.
future<void> tunnel(const channel& near, const client_bootstrap& far, const endpoint& remote);
future<void> tunnel(const channel& near, const client_bootstrap& far, std::string_view host_and_port);

}  // namespace sluice
