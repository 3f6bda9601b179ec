#pragma once

// Requests for parts of a representation (RFC 9110, section 14).

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::http {

/// A part of a representation. It is never empty, and fits `file::slice`.
struct byte_range {
  std::uint64_t offset;
  std::uint64_t size;

  bool operator==(const byte_range&) const = default;
};

/// What the `Range` value of a GET selects of `total` bytes, in the order asked for.
///
/// - Some ranges: answer 206.
/// - An empty list: all lie past the end, so answer 416.
/// - Nothing: ignore the field and answer 200. It is malformed, has another unit, or asks for more than 16
///   ranges or for more bytes than there are in all. Every range of an empty representation is ignored too.
std::optional<std::vector<byte_range>> select_ranges(std::string_view field_value, std::uint64_t total);

/// The `Content-Range` of a 206, as in "bytes 0-99/1000".
std::string format_content_range(byte_range range, std::uint64_t total);

/// The `Content-Range` of a 416, as in "bytes */1000".
std::string format_unsatisfied_range(std::uint64_t total);

/// The text around several ranges in a `multipart/byteranges` body: each follows its `head`, and `end`
/// follows the last.
struct byte_range_framing {
  std::string content_type() const;
  std::string head(byte_range range) const;
  std::string end() const;

  /// A token that does not occur in the bytes.
  std::string_view boundary;

  // These two describe the whole representation.
  std::string_view media_type;
  std::uint64_t total;
};

}  // namespace sluice::http
