#include <sluice/codec/line_codec.hpp>

#include "codec/frame_errors.hpp"

namespace sluice {
namespace {

constexpr std::size_t longest_ending = 2;

}  // namespace

line_decoder::line_decoder(const line_options& options)
    : decoder(options.max_length + longest_ending),
      keep_ending_(options.keep_ending),
      deliver_unterminated_(options.deliver_unterminated) {}

std::size_t line_decoder::max_length() const noexcept { return limit() - longest_ending; }

decoded<bytes> line_decoder::decode(bytes& input) {
  const std::size_t line_feed = input.find('\n', searched_);
  if (line_feed == bytes::npos || skipping_) return decode_unusual(input, line_feed);
  const std::size_t length = line_feed - (line_feed > 0 && input[line_feed - 1] == '\r' ? 1 : 0);
  if (length > max_length()) return decode_unusual(input, line_feed);

  searched_ = 0;
  bytes line = input.slice(0, keep_ending_ ? line_feed + 1 : length);
  input.skip(line_feed + 1);
  return line;
}

/// The line is unfinished, too long, or the rest of one that was.
decoded<bytes> line_decoder::decode_unusual(bytes& input, std::size_t line_feed) {
  const bool is_whole = line_feed != bytes::npos;
  const std::size_t least_length = input.size() - (input.view().ends_with('\r') ? 1 : 0);
  if (!is_whole && !skipping_ && least_length <= max_length()) {
    searched_ = static_cast<std::uint32_t>(least_length);
    return need_more;
  }
  const bool was_reported = skipping_;
  searched_ = 0;
  skipping_ = !is_whole;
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
  drive(ctx, input, [this](bytes& rest) { return decode(rest); });
}

void line_encoder::on_write(context& ctx, chain line) {
  for (std::size_t i = 0; !allow_line_breaks_ && i < line.part_count(); ++i) {
    if (line.part(i).find('\n') == bytes::npos) continue;
    throw error(errc::malformed, "write a line",
                "it holds a line break; the encoder adds the ending, and allow_line_breaks permits others");
  }
  write_crlf_ ? line.append("\r\n") : line.append("\n");
  ctx.write(std::move(line));
}

}  // namespace sluice
