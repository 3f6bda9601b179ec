#pragma once

// What a message's fields say of the form of its body.

#include <optional>
#include <string_view>
#include <vector>

#include <sluice/compression/decompressor.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>
#include <sluice/http/headers.hpp>

namespace sluice::http::detail {

inline std::string_view without_parameters(std::string_view content_type) noexcept {
  return trim_blanks(content_type.substr(0, content_type.find(';')));
}

/// Those that have been applied, in order. "identity" is none.
inline std::vector<std::string_view> codings_of(const headers& fields) {
  std::vector<std::string_view> applied;
  for (const std::string_view list : fields.find_all("Content-Encoding")) {
    for (const std::string_view each : list_items(list)) {
      if (!equal_ignoring_case(each, "identity")) applied.push_back(each);
    }
  }
  return applied;
}

inline std::optional<compression::format> format_named(std::string_view coding) noexcept {
  using enum compression::format;
  if (equal_ignoring_case(coding, "gzip") || equal_ignoring_case(coding, "x-gzip")) return gzip;
  if (equal_ignoring_case(coding, "deflate")) return zlib;
  if (equal_ignoring_case(coding, "br")) return brotli;
  if (equal_ignoring_case(coding, "zstd")) return zstd;
  return std::nullopt;
}

/// Makes `fields` those of the plain body, and gives what undoes the coding. Unless there is just one and
/// that is known, it changes nothing and gives none. Each further coding would multiply what a small body can
/// cost.
inline std::optional<compression::decompressor> take_coding(headers& fields) {
  const std::vector<std::string_view> codings = codings_of(fields);
  const std::optional<compression::format> kind =
      codings.size() == 1 ? format_named(codings.front()) : std::nullopt;
  if (!kind) return std::nullopt;
  fields.remove("Content-Encoding").remove("Content-Length");
  // RFC 9110, section 8.4.1.2.
  return compression::decompressor(*kind, {.wrapper_is_optional = true});
}

}  // namespace sluice::http::detail
