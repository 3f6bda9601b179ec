#include <sluice/codec/delimiter_decoder.hpp>

#include <algorithm>
#include <limits>

#include "codec/find_byte.hpp"
#include "codec/frame_errors.hpp"

namespace sluice {

// It keeps to its own limit, which the driver's must not undercut.
delimiter_decoder::delimiter_decoder(std::vector<std::string> delimiters, const delimiter_options& options)
    : decoder(std::numeric_limits<std::size_t>::max()),
      delimiters_(std::move(delimiters)),
      options_(options) {
  detail::check_framer(!delimiters_.empty(), "it needs a delimiter");
  for (const std::string& delimiter : delimiters_) {
    detail::check_framer(!delimiter.empty(), R"(a delimiter is empty; NUL is spelt std::string(1, '\0'))");
    if (!first_bytes_.contains(delimiter.front())) first_bytes_ += delimiter.front();
  }
}

[[gnu::flatten]] void delimiter_decoder::decode_all(context& ctx, bytes& input) {
  const auto find = [this](std::string_view rest) -> std::optional<frame_place> {
    if (searched_ != 0 || skipping_) return std::nullopt;
    const match found = find_delimiter(rest, false);
    if (found.size == 0 || found.offset > options_.max_length) return std::nullopt;
    return place_before(found);
  };
  drive_frames(ctx, input, find, [this](bytes& rest) { return decode(rest); });
}

[[gnu::noinline]] decoded<bytes> delimiter_decoder::decode_frame(bytes& input, bool is_last) {
  const match found = find_delimiter(input.view(), is_last);
  const bool is_whole = found.size != 0;
  searched_ = 0;
  if (skipping_ || found.offset > options_.max_length) {
    input.skip(found.offset + found.size);
    if (std::exchange(skipping_, !is_whole)) return need_more;
    return detail::too_long("frame", options_.max_length);
  }
  const bool ends_with_input = is_last && options_.deliver_unterminated && !input.empty();
  if (!is_whole && !ends_with_input) {
    searched_ = found.offset;
    return need_more;
  }
  return place_before(found).take_from(input);
}

frame_place delimiter_decoder::place_before(match found) const noexcept {
  const std::size_t end = found.offset + found.size;
  return {.offset = 0, .size = options_.keep_delimiter ? end : found.offset, .end = end};
}

delimiter_decoder::match delimiter_decoder::find_delimiter(std::string_view input, bool is_last) const {
  for (std::size_t at = find_first_byte(input, searched_); at < input.size();
       at = find_first_byte(input, at + 1)) {
    const std::string_view rest = input.substr(at);
    for (const std::string& delimiter : delimiters_) {
      const auto [in_rest, in_delimiter] = std::ranges::mismatch(rest, delimiter);
      if (in_delimiter == delimiter.end()) return {.offset = at, .size = delimiter.size()};
      // More input could complete this one, and then it would beat any that follows.
      if (!is_last && in_rest == rest.end()) return {.offset = at, .size = 0};
    }
  }
  return {.offset = input.size(), .size = 0};
}

/// With several bytes to look for, going by short stretches keeps one that never occurs from costing a pass
/// over all of the input for each frame.
std::size_t delimiter_decoder::find_first_byte(std::string_view input, std::size_t from) const {
  if (first_bytes_.size() == 1) {
    const std::string_view rest = input.substr(from);
    return from + std::min(detail::find_byte(rest, first_bytes_.front()), rest.size());
  }
  constexpr std::size_t stretch_size = 512;
  for (; from < input.size(); from += stretch_size) {
    const std::string_view stretch = input.substr(from, stretch_size);
    std::size_t nearest = stretch.size();
    for (const char first : first_bytes_) nearest = std::min(nearest, stretch.substr(0, nearest).find(first));
    if (nearest < stretch.size()) return from + nearest;
  }
  return input.size();
}

}  // namespace sluice
