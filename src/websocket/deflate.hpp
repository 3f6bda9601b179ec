#pragma once

// The two directions of permessage-deflate (RFC 7692, section 7.2).

#include <cstddef>
#include <optional>
#include <string_view>

#include <sluice/compression/compressor.hpp>
#include <sluice/compression/decompressor.hpp>
#include <sluice/websocket/terms.hpp>

#include "websocket/side.hpp"

namespace sluice::websocket::detail {

/// What is agreed for the messages of one sender.
struct deflate_terms {
  static deflate_terms for_sender(side sender, const deflate_parameters& agreed) noexcept;

  int window_bits;
  bool keeps_window;
};

class deflater {
 public:
  deflater(deflate_terms terms, int level);

  /// zlib cannot keep to a window of 8 bits. No message has to be compressed, so then none is.
  static bool can_keep_to(deflate_terms terms) noexcept;

  /// The payload of a whole message.
  chain compress(const chain& message);

  /// The payload of one frame of a message. The peer can decompress all of it at once.
  chain compress_fragment(const chain& data, bool is_last);

  /// Whether the peer can take a message of that size which was compressed elsewhere, with any window.
  bool admits_foreign(std::size_t size) const noexcept;

  /// Such a message has entered the peer's window but not ours, so nothing may refer to what came before it.
  void note_foreign() { stream_.reset(); }

  int level() const noexcept { return level_; }

 private:
  deflate_terms terms_;
  int level_;
  compression::compressor stream_;
};

class inflater {
 public:
  explicit inflater(deflate_terms terms) noexcept;

  /// Consumes from `input`. An empty piece says that all is used and out. Throws a `violation` for bad input.
  bytes next_piece(std::string_view& input);

  /// What the sender has cut from the end of this message, to be given to `next_piece` as its last input.
  std::string_view missing_end() const noexcept;

  void end_message();

 private:
  compression::decompressor stream_;
  bool keeps_window_;
  bool has_input_ = false;
};

}  // namespace sluice::websocket::detail
