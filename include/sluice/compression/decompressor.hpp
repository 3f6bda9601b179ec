#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/buffer/buffer.hpp>
#include <sluice/compression/format.hpp>

namespace sluice::compression {

namespace detail {
class decompressing_backend;

/// Where in a stream the input so far has led.
enum class place : std::uint8_t { start, inside, between_blocks, end };
}  // namespace detail

/// For a `decompressor` or a `decoder`.
struct decompressor_options {
  /// The window takes at most 2^`max_window_bits` bytes, and a stream that needs more is an error. The value
  /// is brought into the format's range for `compressor_options::window_bits`. The default, 16 MiB, admits
  /// all of gzip and brotli, and what `zstd` makes without `--long` and `--ultra`.
  int max_window_bits = 24;

  /// For `format::deflate` as WebSocket uses it (RFC 7692). More blocks may follow a final one, with the same
  /// window, and `finish` also accepts input that stops at a flush.
  bool open_ended = false;

  /// For `format::zlib` as HTTP's "deflate" is met: a stream without the wrapper is read as
  /// `format::deflate`.
  bool wrapper_is_optional = false;

  /// For a stream that something else follows. Input after the end of the first stream, member or frame is
  /// left alone, and a `decoder` removes itself there.
  bool stop_at_end = false;
};

/// Decompresses a stream, a piece at a time, so that memory is constant however far the input expands. It
/// knows no I/O, and holds no library state until it is used.
///
///     for (;;) {
///       result<bytes> piece = unpacker.decompress(input);
///       if (!piece) return fail(piece.error());
///       if (piece->empty()) break;
///       use(std::move(*piece));
///     }
///
/// Members of gzip and frames of zstd may follow each other. Anything else after the end is an error. A
/// caller that gathers the pieces has to limit their sum.
class decompressor {
 public:
  explicit decompressor(format kind, const decompressor_options& options = {}) noexcept;
  decompressor(decompressor&& other) noexcept;
  decompressor& operator=(decompressor&& other) noexcept;
  ~decompressor();

  /// Consumes from the front of `input`, and gives the next piece of at most `max_piece_size` bytes. Call it
  /// again, also once `input` is empty, until the piece is empty: then all input is used and all output is
  /// out.
  ///
  /// The error is `errc::malformed`, or `errc::too_long` for the window of zstd or brotli. It repeats until
  /// `reset`.
  [[nodiscard]] result<bytes> decompress(std::string_view& input);
  [[nodiscard]] result<bytes> decompress(bytes& input);

  /// Whether `decompress` may have a piece or an error to give without more input.
  bool has_more() const noexcept { return was_cut_short_ || failure_.has_value(); }

  /// Whether the last thing that was consumed is the end of a stream, member or frame, or a final block.
  bool is_at_end() const noexcept { return place_ == detail::place::end && !failure_; }

  /// Says whether the input may end here, once `decompress` has given an empty piece. If not, the error is
  /// `errc::truncated`. No input at all is fine. It changes nothing.
  [[nodiscard]] result<void> finish() const;

  /// Starts afresh, with an empty window, but keeps the library's memory.
  void reset();

  /// As `reset`, and frees that memory.
  void release() noexcept;

 private:
  void step(std::string_view& input, buffer& piece);

  format format_;
  detail::place place_ = detail::place::start;
  bool was_cut_short_ = false;  ///< The last piece filled up, so the library may hold more.
  decompressor_options options_;
  std::unique_ptr<detail::decompressing_backend> backend_;
  std::optional<error> failure_;
};

}  // namespace sluice::compression
