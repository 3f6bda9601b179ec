#include "http/http1/body_reader.hpp"

#include <algorithm>
#include <charconv>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http::detail {
namespace {

/// They mean nothing here, but another reader may take a quote that stays open to hide the line's end.
bool are_chunk_extensions(std::string_view text) noexcept {
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (text[at] == '\\' && is_quoted) ++at;
  }
  return text.empty() || (text.starts_with(';') && is_field_value(text) && !is_quoted);
}

}  // namespace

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
  if (problem != std::errc() || !are_chunk_extensions(trim_blanks({digits_end, line.end()}))) {
    throw status_error(400, "a chunk's first line is not its size and its extensions");
  }
  input.skip(line_feed + 1);
  place_ = remaining_ != 0 ? place::chunk_data : place::trailers;
}

}  // namespace sluice::http::detail
