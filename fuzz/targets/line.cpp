// The line framer against a model, with or without a string decoder behind it, and the line encoder.

#include "harness.hpp"

namespace sluice::fuzz::line_fuzz {
namespace {

results lines_of(std::string_view stream, const line_options& options) {
  results lines;
  while (!stream.empty()) {
    const std::size_t line_feed = stream.find('\n');
    const bool is_whole = line_feed != std::string_view::npos;
    const std::string_view taken = stream.substr(0, is_whole ? line_feed + 1 : stream.size());
    stream.remove_prefix(taken.size());

    std::string_view line = taken.substr(0, line_feed);
    if (line.ends_with('\r') && (is_whole || !options.deliver_unterminated)) line.remove_suffix(1);
    if (line.size() > options.max_length) {
      lines.push_back(too_long("line", options.max_length));
    } else if (is_whole || options.deliver_unterminated) {
      lines.emplace_back(options.keep_ending ? taken : line);
    } else {
      lines.push_back(truncated(taken));
    }
  }
  return lines;
}

const target line_target([](input& in) {
  const line_options options{.max_length = draw_limit(in),
                             .keep_ending = in.ConsumeBool(),
                             .deliver_unterminated = in.ConsumeBool(),
                             .write_crlf = in.ConsumeBool(),
                             .allow_line_breaks = in.ConsumeBool()};
  const auto build = [&, as_strings = in.ConsumeBool()](pipeline& p) {
    p.add(line_codec(options));
    if (as_strings) p.add(string_decoder());
  };
  const auto whole = decode_stream(in, build);
  check_equal(whole.results, lines_of(whole.stream, options));

  const bool is_refused = whole.stream.contains('\n') && !options.allow_line_breaks;
  check_equal({encode(build, whole.stream)},
              {is_refused ? "" : whole.stream + (options.write_crlf ? "\r\n" : "\n")});
});

}  // namespace
}  // namespace sluice::fuzz::line_fuzz
