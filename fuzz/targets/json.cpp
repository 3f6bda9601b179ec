// The JSON framer against a model that goes byte by byte, and the encoder by a round trip.

#include <sluice/json.hpp>

#include <algorithm>
#include <optional>

#include "harness.hpp"

namespace sluice::fuzz::json_fuzz {
namespace {

constexpr std::string_view spaces = " \t\r\n";

bool is_error(const std::string& result) { return result.starts_with("error: "); }

/// Returns false if the byte is a bracket that does not match.
bool follow_bracket(char byte, std::string& closers) {
  if (byte == '[' || byte == '{') closers += byte == '[' ? ']' : '}';
  if (byte != ']' && byte != '}') return true;
  if (closers.back() != byte) return false;
  closers.pop_back();
  return true;
}

/// The size of the string, object or array that `text` starts with, if it is whole and in order.
std::optional<std::size_t> measure(std::string_view text, std::size_t max_depth) {
  std::string closers;
  bool in_string = false;
  bool is_escaped = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '\x1e' || (in_string && static_cast<unsigned char>(byte) < ' ')) break;
    if (byte == '"' && !is_escaped) in_string = !in_string;
    is_escaped = byte == '\\' && !is_escaped;
    if (in_string) continue;
    if (!follow_bracket(byte, closers) || closers.size() > max_depth) break;
    if (closers.empty()) return at + 1;
  }
  return std::nullopt;
}

/// Up to the first error, each value is the next in the stream, and an error has a cause.
void check_against_model(std::string_view stream, const results& actual, const json::options& options) {
  const auto drop_gap = [&] {
    while (!stream.empty()) {
      const bool is_mark = stream.starts_with("\xef\xbb\xbf");
      if (!is_mark && stream.front() != '\x1e' && !spaces.contains(stream.front())) return;
      stream.remove_prefix(is_mark ? 3 : 1);
    }
  };
  for (const std::string& result : actual) {
    drop_gap();
    check(!stream.empty());
    if (stream.find_first_of("\"[{") == 0) {
      check(measure(stream.substr(0, options.max_length), options.max_depth) ==
            (is_error(result) ? std::nullopt : std::optional(result.size())));
    }
    if (is_error(result)) return;
    check(stream.starts_with(result) && result.size() <= options.max_length);
    stream.remove_prefix(result.size());
  }
  drop_gap();
  check(stream.empty());
}

/// What the encoder takes is read back as one value, and it takes all that the decoder gives.
void check_round_trip(std::string_view text, json::layout how, bool must_be_taken) {
  const json::options options{
      .max_depth = SIZE_MAX, .unwrap_array = how == json::layout::array, .write_as = how};
  std::string sent = encode([&](pipeline& p) { p.add(json::encoder(options)); }, text);
  if (sent.empty()) return check(!must_be_taken);
  if (options.unwrap_array) sent += ']';
  text = text.substr(0, text.find_last_not_of(spaces) + 1);
  const auto read =
      testing::fuzz_splits([&](pipeline& p) { p.add(json::decoder(options)); }, sent.append({'\x1f', '\0'}));
  check_equal(read.results, {std::string(text.substr(text.find_first_not_of(spaces)))});
}

const target json_target([](input& in) {
  const json::options options{.max_length = in.ConsumeBool() ? SIZE_MAX : draw_limit(in),
                              .max_depth = draw_limit(in),
                              .unwrap_array = in.ConsumeBool()};
  const auto how = in.PickValueInArray({json::layout::lines, json::layout::records, json::layout::array});
  const auto whole = decode_stream(in, [&](pipeline& p) { p.add(json::decoder(options)); });
  if (!options.unwrap_array) check_against_model(whole.stream, whole.results, options);
  const auto value = std::ranges::find_if_not(whole.results, is_error);
  value != whole.results.end() ? check_round_trip(*value, how, true)
                               : check_round_trip(whole.stream, how, false);
});

}  // namespace
}  // namespace sluice::fuzz::json_fuzz
