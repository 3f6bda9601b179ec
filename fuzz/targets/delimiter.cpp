// The delimiter framer against a model.

#include <algorithm>

#include "harness.hpp"

namespace sluice::fuzz::delimiter_fuzz {
namespace {

results delimited_frames(std::string_view stream, const std::vector<std::string>& delimiters,
                         const delimiter_options& options) {
  results frames;
  while (!stream.empty()) {
    const auto place = [&](const std::string& delimiter) { return stream.find(delimiter); };
    const std::string& nearest = *std::ranges::min_element(delimiters, {}, place);
    const bool is_whole = stream.contains(nearest);
    const std::string_view frame = stream.substr(0, place(nearest));
    const std::string_view taken = stream.substr(0, frame.size() + nearest.size());
    stream.remove_prefix(taken.size());

    if (frame.size() > options.max_length) {
      frames.push_back(too_long("frame", options.max_length));
    } else if (is_whole || options.deliver_unterminated) {
      frames.emplace_back(options.keep_delimiter ? taken : frame);
    } else {
      frames.push_back(truncated(taken));
    }
  }
  return frames;
}

/// From three letters, so that delimiters overlap each other and themselves.
std::vector<std::string> draw_delimiters(input& in) {
  std::vector<std::string> delimiters(in.ConsumeIntegralInRange<std::size_t>(1, 3));
  for (std::string& delimiter : delimiters) {
    delimiter.resize(in.ConsumeIntegralInRange<std::size_t>(1, 4));
    for (char& letter : delimiter) letter = in.PickValueInArray({'\0', 'a', '\xff'});
  }
  return delimiters;
}

const target delimiter_target([](input& in) {
  const std::vector<std::string> delimiters = draw_delimiters(in);
  const delimiter_options options{.max_length = draw_limit(in),
                                  .keep_delimiter = in.ConsumeBool(),
                                  .deliver_unterminated = in.ConsumeBool()};
  const auto whole = decode_stream(in, [&](pipeline& p) { p.add(delimiter_decoder(delimiters, options)); });
  check_equal(whole.results, delimited_frames(whole.stream, delimiters, options));
});

}  // namespace
}  // namespace sluice::fuzz::delimiter_fuzz
