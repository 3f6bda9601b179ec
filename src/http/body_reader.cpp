#include "http/body_reader.hpp"

#include <algorithm>
#include <charconv>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http::detail {

body_reader::step body_reader::next(bytes& input, std::size_t max_trailers) {
  switch (place_) {
    case place::outside: break;
    case place::until_close: return {.piece = std::exchange(input, {})};
    case place::counted: {
      step taken{.piece = take_data(input)};
      if (remaining_ != 0) return taken;
      taken.end.emplace();
      place_ = place::outside;
      return taken;
    }
    case place::chunk_size: read_chunk_size(input); break;
    case place::chunk_data: {
      step taken{.piece = take_data(input)};
      if (remaining_ == 0) place_ = place::chunk_end;
      return taken;
    }
    case place::chunk_end:
      if (!std::string_view("\r\n").starts_with(input.view().substr(0, 2)))
        throw status_error(400, "a chunk is not as long as it says");
      if (input.size() < 2) break;
      input.skip(2);
      place_ = place::chunk_size;
      break;
    case place::trailers: {
      if (!trailers_.parse_trailers(input.view(), max_trailers)) break;
      step last{.end = body_end{trailers_.take_fields(input)}};
      reset();
      return last;
    }
  }
  return {};
}

bytes body_reader::take_data(bytes& input) {
  const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(remaining_, input.size()));
  remaining_ -= size;
  return input.take(size);
}

void body_reader::read_chunk_size(bytes& input) {
  constexpr std::size_t longest_chunk_line = 1024;
  const std::size_t line_feed = input.view().substr(0, longest_chunk_line).find('\n');
  if (line_feed == std::string_view::npos) {
    if (input.size() >= longest_chunk_line) throw status_error(400, "a chunk's first line is too long");
    return;
  }
  std::string_view line = input.view().substr(0, line_feed);
  if (!line.ends_with('\r')) throw status_error(400, "a chunk's first line does not end with CRLF");
  line.remove_suffix(1);
  const auto [digits_end, problem] = std::from_chars(line.begin(), line.end(), remaining_, 16);
  // Extensions mean nothing here, and can hide nothing as long as they hold no control character.
  const std::string_view extensions = trim_blanks({digits_end, line.end()});
  if (problem != std::errc() ||
      !(extensions.empty() || (extensions.starts_with(';') && is_field_value(extensions)))) {
    throw status_error(400, "a chunk does not start with its size");
  }
  input.skip(line_feed + 1);
  place_ = remaining_ != 0 ? place::chunk_data : place::trailers;
}

}  // namespace sluice::http::detail
