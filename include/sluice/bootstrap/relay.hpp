#pragma once

#include <functional>
#include <string_view>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/transport/join.hpp>

namespace sluice {

/// For a protocol whose client is told how the connect went. It is called once on `near`'s loop, unless
/// `near` has closed, and what it writes there goes ahead of all that is relayed. If it throws, both channels
/// fail.
using relay_answer = std::move_only_function<void(const result<channel>& far)>;

/// Connects on `near`'s loop, and `join`s the two. Until then `near` reads nothing, and the connect is given
/// up if it closes. If the connect fails, `near` fails too, or with an `answer` closes behind that. Call it
/// where `join` may be called.
future<void> relay(const channel& near, const client_bootstrap& far, const endpoint& remote,
                   relay_answer answer = {});
future<void> relay(const channel& near, const client_bootstrap& far, std::string_view host_and_port,
                   relay_answer answer = {});

}  // namespace sluice
