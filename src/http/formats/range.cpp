#include <sluice/http/range.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <limits>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>

#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

constexpr std::size_t most_ranges = 16;
constexpr std::uint64_t past_any_end = std::numeric_limits<std::uint64_t>::max();

/// A number that is too large to hold is valid, and lies past the end. So does one that is left out.
std::uint64_t range_position(std::string_view digits) noexcept {
  std::uint64_t position = past_any_end;
  std::from_chars(digits.begin(), digits.end(), position);
  return position;
}

/// Nothing if it is malformed, and no bytes if it cannot be satisfied.
std::optional<byte_range> resolve_range(std::string_view text, std::uint64_t total) noexcept {
  const auto [before, after] = split_at_first('-', text);
  if (!after || text == "-") return std::nullopt;
  if (!digit_characters.contains_all(before) || !digit_characters.contains_all(*after)) return std::nullopt;

  const std::uint64_t last = range_position(*after);
  if (before.empty()) {
    const std::uint64_t size = std::min(last, total);
    return byte_range{total - size, size};
  }
  const std::uint64_t first = range_position(before);
  if (last < first) return std::nullopt;
  return byte_range{first, first < total ? std::min(last, total - 1) - first + 1 : 0};
}

}  // namespace

std::optional<std::vector<byte_range>> select_ranges(std::string_view field_value, std::uint64_t total) {
  if (total == 0 || !equal_ignoring_case(take_until('=', field_value), "bytes")) return std::nullopt;
  std::vector<byte_range> ranges;
  std::size_t count = 0;
  std::uint64_t allowance = total;  // Or overlapping ranges would multiply what one request costs.
  for (const std::string_view item : list_items(field_value)) {
    const std::optional<byte_range> range = resolve_range(item, total);
    if (!range || ++count > most_ranges || range->size > allowance) return std::nullopt;
    allowance -= range->size;
    if (range->size != 0) ranges.push_back(*range);
  }
  if (count == 0) return std::nullopt;
  return ranges;
}

std::string format_content_range(byte_range range, std::uint64_t total) {
  return "bytes " + std::to_string(range.offset) + "-" + std::to_string(range.offset + range.size - 1) + "/" +
         std::to_string(total);
}

std::string format_unsatisfied_range(std::uint64_t total) { return "bytes */" + std::to_string(total); }

std::string byte_range_framing::content_type() const {
  return "multipart/byteranges; boundary=" + std::string(boundary);
}

std::string byte_range_framing::head(byte_range range) const {
  return "\r\n--" + std::string(boundary) + "\r\nContent-Type: " + std::string(media_type) +
         "\r\nContent-Range: " + format_content_range(range, total) + "\r\n\r\n";
}

std::string byte_range_framing::end() const { return "\r\n--" + std::string(boundary) + "--\r\n"; }

}  // namespace sluice::http
