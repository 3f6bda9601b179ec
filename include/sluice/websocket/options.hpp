#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include <sluice/base/time.hpp>
#include <sluice/channel/channel.hpp>
#include <sluice/websocket/message.hpp>

namespace sluice::websocket {

/// Our end of the connection. The client is the one that asked for the upgrade.
enum class side : std::uint8_t { client, server };

/// The one that the opening handshake has chosen, for `channel::get`. It is unset if there is none.
inline const attribute<std::string> subprotocol;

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

struct options {
  /// Whether handlers read each `fragment` as it arrives, in constant memory, and not whole `message`s.
  bool read_fragments = false;

  /// Of a message that is read whole, after any decompression.
  std::size_t max_message = std::size_t{16} << 20;

  /// Of what one compressed message may expand to, also when it is read in fragments.
  std::size_t max_decompressed = std::size_t{64} << 20;

  /// What a write of a string or of plain bytes is sent as.
  message_kind plain_writes = message_kind::text;

  /// A peer that has been silent for this long gets a ping. Zero is off.
  duration ping_after = std::chrono::seconds(30);

  /// If it stays silent for this long after the ping, it is taken for dead. Zero is never.
  duration pong_timeout = std::chrono::seconds(30);

  // These two matter where compression is agreed.

  /// A whole message of fewer bytes is sent as it is.
  std::size_t compress_from = 128;

  /// From 0 to 9. Higher is smaller and slower.
  int compression_level = 6;
};

}  // namespace sluice::websocket
