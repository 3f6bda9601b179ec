#include <sluice/compression/format.hpp>

#include <array>
#include <string>
#include <utility>

#include "compression/backend.hpp"

namespace sluice::compression {

std::string_view to_string(format kind) noexcept {
  constexpr std::array<std::string_view, 5> names{"gzip", "zlib", "deflate", "zstd", "brotli"};
  return names[std::to_underlying(kind)];
}

const detail::library& detail::library_of(format kind) noexcept {
  if (kind == format::zstd) return zstd_library;
  return kind == format::brotli ? brotli_library : zlib_library;
}

error detail::bad_input(format kind, errc code, std::string_view cause) {
  return {code, "decompress " + std::string(to_string(kind)), cause};
}

error detail::window_too_large(format kind, int max_window_bits) {
  return bad_input(kind, errc::too_long,
                   "the stream needs more than max_window_bits, which is " + std::to_string(max_window_bits));
}

}  // namespace sluice::compression
