// The length-field framer against a model, and the prepender by a round trip.

#include <algorithm>

#include "harness.hpp"

namespace sluice::fuzz::length_field_fuzz {
namespace {

std::uint64_t number_in(std::string digits, std::endian order) {
  if (order == std::endian::little) std::ranges::reverse(digits);
  std::uint64_t number = 0;
  for (const char digit : digits) number = (number * 256) + static_cast<unsigned char>(digit);
  return number;
}

results measured_frames(std::string_view stream, const length_field_options& options) {
  const std::size_t header = options.offset + options.width;
  const std::size_t strip = options.strip.value_or(header);
  results frames;
  while (stream.size() >= header) {
    const auto field = number_in(std::string(stream.substr(options.offset, options.width)), options.order);
    const std::string too_small =
        "error: read a frame: its length field of " + std::to_string(field) + " is too small for its header";
    const auto body = static_cast<std::int64_t>(std::min(field, std::uint64_t{1} << 40)) + options.adjustment;
    if (body < 0) {
      frames.push_back(too_small);
      return frames;
    }
    const std::size_t size = header + static_cast<std::size_t>(body);
    if (size - header > options.max_length) {
      frames.push_back(too_long("frame", options.max_length));
    } else if (size < strip) {
      frames.push_back(too_small);
    } else if (size <= stream.size()) {
      frames.emplace_back(stream.substr(strip, size - strip));
    } else {
      break;
    }
    stream.remove_prefix(std::min(size, stream.size()));
  }
  if (!stream.empty()) frames.push_back(truncated(stream));
  return frames;
}

void check_round_trip(const std::string& body, const length_field_options& drawn) {
  const length_field_options options{
      .width = drawn.width, .order = drawn.order, .adjustment = drawn.adjustment};
  const std::string sent = encode([&](pipeline& p) { p.add(length_field_encoder(options)); }, body);
  const std::int64_t field = std::ssize(body) - options.adjustment;
  const bool fits = field >= 0 && (options.width == 8 || field < std::int64_t{1} << (8 * options.width));
  check_equal(measured_frames(sent, options), fits ? results{body} : results{});
}

const target length_field_target([](input& in) {
  constexpr std::array<std::int32_t, 10> adjustments{0, 0, 1, 3, -1, -2, -4, -250, INT32_MIN, INT32_MAX};
  length_field_options options{.offset = in.ConsumeIntegralInRange(0U, 3U),
                               .width = in.PickValueInArray({1U, 2U, 3U, 4U, 8U}),
                               .order = in.PickValueInArray({std::endian::big, std::endian::little}),
                               .adjustment = in.PickValueInArray(adjustments),
                               .max_length = draw_limit(in)};
  if (in.ConsumeBool()) options.strip = in.ConsumeIntegralInRange(0U, 15U);
  const auto whole = decode_stream(in, [&](pipeline& p) { p.add(length_field_decoder(options)); });
  check_equal(whole.results, measured_frames(whole.stream, options));
  check_round_trip(whole.stream, options);
});

}  // namespace
}  // namespace sluice::fuzz::length_field_fuzz
