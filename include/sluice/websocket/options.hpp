#pragma once

#include <chrono>
#include <cstddef>

#include <sluice/base/time.hpp>
#include <sluice/codec/decoder.hpp>
#include <sluice/websocket/message.hpp>

namespace sluice::websocket {

/// For one connection, on either side.
struct options {
  /// Whether handlers read each `fragment` as it arrives, in constant memory, and not whole `message`s.
  bool read_fragments = false;

  /// Of a message that is read whole, after any decompression.
  std::size_t max_message = default_frame_limit;

  /// Of what one compressed message may expand to, also when it is read in fragments.
  std::size_t max_decompressed = std::size_t{64} << 20;

  /// What a write of a string or of plain bytes is sent as.
  message_kind plain_writes = message_kind::text;

  /// A peer that has been silent for this long gets a ping. Zero is off.
  duration ping_after = std::chrono::seconds(30);

  /// If it stays silent for this long after the ping, it is taken for dead.
  duration pong_timeout = std::chrono::seconds(30);

  // These two matter where compression is agreed.

  /// A whole message of fewer bytes is sent as it is.
  std::size_t compress_from = 128;

  /// From 0 to 9. Higher is smaller and slower.
  int compression_level = 6;
};

}  // namespace sluice::websocket
