// The log: whatever a peer's text holds, the line has no control character, and other text is left alone.

#include "harness.hpp"

namespace sluice::fuzz::log_fuzz {
namespace {

/// C0, DEL, or C1 in UTF-8.
bool has_control_character(std::string_view text) {
  unsigned char before = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte == 0x7f || (before == 0xc2 && byte >= 0x80 && byte < 0xa0)) return true;
    before = byte;
  }
  return false;
}

const target log_target([](input& in) {
  constexpr std::size_t longest_text = 2048;
  const std::string padding(in.ConsumeBool() ? longest_text - 8 : 0, ' ');
  const std::string text = padding + in.ConsumeRemainingBytesAsString();
  results lines;
  configure_log({.sink = [&](const log_line& line) { lines.emplace_back(line.text); }});
  log(log_level::warning, text);
  configure_log({});

  check(lines.size() == 1 && !has_control_character(lines[0]));
  if (text.size() <= longest_text && !has_control_character(text)) check_equal(lines, {text});
});

}  // namespace
}  // namespace sluice::fuzz::log_fuzz
