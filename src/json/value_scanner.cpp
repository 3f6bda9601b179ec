#include <sluice/json/detail/value_scanner.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include <sluice/buffer/copy.hpp>

#include "json/block_marks.hpp"
#include "json/grammar.hpp"

namespace sluice::json::detail {
namespace {

constexpr std::size_t kinds_in_a_word = std::numeric_limits<std::uint64_t>::digits;

value_scanner::stop scan_word(std::string_view piece) noexcept {
  const auto size = static_cast<std::size_t>(std::ranges::find_if(piece, ends_word) - piece.begin());
  if (size == piece.size()) return {verdict::unfinished, size};
  return {piece[size] == record_separator ? verdict::cut : verdict::whole, size};
}

}  // namespace

void value_scanner::reset() noexcept {
  depth_ = 0;
  outer_kinds_.clear();
  shape_ = shape::unknown;
  in_string_ = is_escaped_ = false;
  checks_ = true;
}

[[gnu::flatten]] value_scanner::stop value_scanner::scan(std::string_view piece) {
  if (shape_ == shape::unknown) {
    const char first = piece.front();
    if (first == '{' || first == '[') {
      shape_ = shape::container;
    } else if (first == '"') {
      shape_ = shape::string;
    } else if (starts_word(first)) {
      shape_ = shape::word;
    } else {
      return {verdict::bad_start, 1};
    }
  }
  if (shape_ == shape::word) return scan_word(piece);

  std::array<char, block_size> padded;
  for (std::size_t at = 0; at < piece.size(); at += block_size) {
    const std::size_t size = std::min(piece.size() - at, block_size);
    const char* block = piece.data() + at;
    if (size < block_size) {
      padded.fill(' ');
      copy_bytes(padded.data(), {block, size});
      block = padded.data();
    }
    const stop found = scan_block(block, size);
    if (found.why != verdict::unfinished) return {found.why, at + found.size};
  }
  return {verdict::unfinished, piece.size()};
}

/// Strings are masked out all at once, so only brackets and control characters cost a step each.
value_scanner::stop value_scanner::scan_block(const char* block, std::size_t size) {
  const block_marks marks = mark_block(block);
  const std::uint64_t quotes = marks.quotes & ~find_escaped(marks.backslashes, size);
  const std::uint64_t in_strings = in_string_ ? ~between(quotes) : between(quotes);
  const std::uint64_t ends = shape_ == shape::string ? quotes : marks.brackets;

  for (std::uint64_t left = (ends & ~in_strings) | marks.controls; left != 0; left &= left - 1) {
    const auto at = static_cast<std::size_t>(std::countr_zero(left));
    verdict why = verdict::unfinished;
    switch (const char byte = block[at]) {
      case '{':
      case '[': why = open(byte == '{'); break;
      case '}':
      case ']': why = close(byte == '}'); break;
      case '"': why = verdict::whole; break;
      case record_separator: return {verdict::cut, at};
      default:
        if (checks_ && ((in_strings >> at) & 1) != 0) why = verdict::control_in_string;
    }
    if (why == verdict::unfinished) continue;
    in_string_ = is_escaped_ = false;  // As they are behind a bracket, from where a scan may go on.
    return {why, at + 1};
  }
  in_string_ = (in_strings >> (block_size - 1)) != 0;
  return {verdict::unfinished, size};
}

/// The bytes that follow a backslash which is not itself one of them.
std::uint64_t value_scanner::find_escaped(std::uint64_t backslashes, std::size_t size) noexcept {
  std::uint64_t escaped = std::exchange(is_escaped_, false) ? 1 : 0;
  while ((backslashes &= ~escaped) != 0) {
    const auto at = static_cast<std::size_t>(std::countr_zero(backslashes));
    backslashes &= backslashes - 1;
    escaped |= std::uint64_t{2} << at;
    is_escaped_ = at + 1 == size;
  }
  return escaped;
}

verdict value_scanner::open(bool is_object) {
  ++depth_;
  if (!checks_) return verdict::unfinished;
  if (depth_ > max_depth_) return verdict::too_deep;
  if (depth_ > kinds_in_a_word && depth_ % kinds_in_a_word == 1) outer_kinds_.push_back(kinds_);
  kinds_ = (kinds_ << 1) | (is_object ? 1 : 0);
  return verdict::unfinished;
}

verdict value_scanner::close(bool is_object) noexcept {
  if (checks_ && ((kinds_ & 1) != 0) != is_object) return verdict::mismatched;
  if (--depth_ == 0) return verdict::whole;
  kinds_ >>= 1;
  if (checks_ && depth_ % kinds_in_a_word == 0) {
    kinds_ = outer_kinds_.back();
    outer_kinds_.pop_back();
  }
  return verdict::unfinished;
}

}  // namespace sluice::json::detail
