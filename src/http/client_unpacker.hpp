#pragma once

#include <optional>

#include <sluice/compression/decompressor.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http::detail {

/// Undoes a response's content coding, a bounded piece at a time. It knows no I/O.
class client_unpacker {
 public:
  /// Makes `head` that of the plain body. There is none for a part of a body, or unless there is just one
  /// coding and that is known, and then the head goes on saying what the body is.
  static std::optional<client_unpacker> take_coding(response_head& head);

  /// The piece is empty if more input is needed.
  result<bytes> next(chain& input);

  /// Whether the body may end here.
  result<void> finish() const { return decompressor_ ? decompressor_->finish() : result<void>(); }

 private:
  explicit client_unpacker(compression::format declared) noexcept : declared_(declared) {}

  compression::format declared_;
  std::optional<compression::decompressor> decompressor_;
  bytes in_hand_;
};

}  // namespace sluice::http::detail
