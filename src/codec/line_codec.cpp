#include <sluice/codec/line_codec.hpp>

#include <algorithm>
#include <limits>

#include "codec/find_byte.hpp"
#include "codec/frame_errors.hpp"

namespace sluice {
namespace {

constexpr std::size_t longest_ending = 2;

/// What `searched_` can count. It is that narrow because every idle connection has one.
constexpr std::size_t longest_line = std::numeric_limits<std::uint32_t>::max();

}  // namespace

line_decoder::line_decoder(const line_options& options)
    : decoder(std::min(options.max_length, longest_line) + longest_ending),
      keep_ending_(options.keep_ending),
      deliver_unterminated_(options.deliver_unterminated),
      require_crlf_(options.require_crlf) {}

std::size_t line_decoder::max_length() const noexcept { return limit() - longest_ending; }

/// Nothing if the line is unfinished, too long, or has the wrong ending.
std::optional<frame_place> line_decoder::place_line(std::string_view input, std::size_t line_feed) const {
  if (line_feed == bytes::npos) return std::nullopt;
  const std::size_t length = line_feed > 0 && input[line_feed - 1] == '\r' ? line_feed - 1 : line_feed;
  if (length > max_length() || (require_crlf_ && length == line_feed)) return std::nullopt;
  return frame_place{.offset = 0, .size = keep_ending_ ? line_feed + 1 : length, .end = line_feed + 1};
}

[[gnu::noinline]] decoded<bytes> line_decoder::decode(bytes& input) {
  const std::size_t line_feed = input.find('\n', searched_);
  const auto place = place_line(input.view(), line_feed);
  if (!place || skipping_) return decode_unusual(input, line_feed);
  searched_ = 0;
  return place->take_from(input);
}

/// The line is unfinished, has the wrong ending, is too long, or is the rest of one that was.
decoded<bytes> line_decoder::decode_unusual(bytes& input, std::size_t line_feed) {
  const bool is_whole = line_feed != bytes::npos;
  const std::string_view line = input.view().substr(0, line_feed);
  const std::size_t least_length = line.size() - (line.ends_with('\r') ? 1 : 0);
  if (!skipping_ && least_length <= max_length()) {
    // Consuming nothing ends the stream: what follows may be a line to us, and the same line to the sender.
    if (is_whole) return error(errc::malformed, "read a line", "it ends with LF, and not with CRLF");
    searched_ = static_cast<std::uint32_t>(least_length);
    return need_more;
  }
  const bool was_reported = skipping_;
  const bool has_cr = line.empty() ? skipped_cr_ : line.ends_with('\r');
  searched_ = 0;
  skipping_ = !is_whole || (require_crlf_ && !has_cr);
  skipped_cr_ = !is_whole && has_cr;
  input.skip(is_whole ? line_feed + 1 : input.size());
  if (was_reported) return need_more;
  return detail::too_long("line", max_length());
}

decoded<bytes> line_decoder::decode_last(bytes& leftover) {
  searched_ = 0;
  if (!deliver_unterminated_ || leftover.empty()) return need_more;
  if (leftover.size() > max_length()) return detail::too_long("line", max_length());
  return leftover.take(leftover.size());
}

// This framer keeps to its own limit, so the driver can call it directly and inline it.
[[gnu::flatten]] void line_decoder::decode_all(context& ctx, bytes& input) {
  const auto find = [this](std::string_view rest) {
    return searched_ != 0 || skipping_ ? std::nullopt : place_line(rest, detail::find_byte(rest, '\n'));
  };
  drive_frames(ctx, input, find, [this](bytes& rest) { return decode(rest); });
}

void line_encoder::on_write(context& ctx, chain&& line) {
  if (!allow_line_breaks_ && line.find("\n") != chain::npos) {
    throw error(errc::malformed, "write a line",
                "it holds a line break; the encoder adds the ending, and allow_line_breaks permits others");
  }
  ctx.write(std::move(line.append(write_crlf_ ? "\r\n" : "\n")));
}

char* line_encoder::frame_in_place(std::string_view line, char* out) const noexcept {
  if (detail::find_byte(line, '\n') != bytes::npos) return nullptr;
  char* end = out + line.size();
  if (write_crlf_) *end++ = '\r';
  *end++ = '\n';
  copy_bytes(out, line);
  return end;
}

}  // namespace sluice
