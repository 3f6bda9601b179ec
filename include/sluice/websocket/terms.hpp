#pragma once

// What the opening handshake agrees.

#include <string>

#include <sluice/channel/channel.hpp>

namespace sluice::websocket {

/// The one that the opening handshake has chosen, for `channel::get`. It is unset if there is none.
[[gnu::visibility("default")]] inline const attribute<std::string> subprotocol;

/// The terms of permessage-deflate (RFC 7692): what a side wishes for, or what both have agreed.
struct deflate_parameters {
  /// That side compresses each message by itself. It compresses less, but nobody keeps a window for it
  /// between messages.
  bool server_no_context_takeover = false;
  bool client_no_context_takeover = false;

  /// That side refers back at most 2^bits bytes. From 8 to 15.
  int server_max_window_bits = 15;
  int client_max_window_bits = 15;

  bool operator==(const deflate_parameters&) const = default;
};

/// What both sides wish for by default. Compression then costs a connection no memory between messages.
inline constexpr deflate_parameters no_context_takeover{.server_no_context_takeover = true,
                                                        .client_no_context_takeover = true};

}  // namespace sluice::websocket
