#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace sluice::compression {

/// The formats that `compressor` and `decompressor` have.
enum class format : std::uint8_t {
  gzip,     ///< RFC 1952.
  zlib,     ///< RFC 1950, which HTTP calls "deflate".
  deflate,  ///< RFC 1951 with no header and no checksum, as in WebSocket.
  zstd,     ///< RFC 8878.
  brotli,   ///< RFC 7932, which has no checksum.
};

/// The name as it is spelt above.
std::string_view to_string(format kind) noexcept;

/// No piece of output, compressed or decompressed, is larger.
inline constexpr std::size_t max_piece_size = std::size_t{16} << 10;

}  // namespace sluice::compression
