// The fixed-length framer against a model.

#include "harness.hpp"

namespace sluice::fuzz::fixed_length_fuzz {
namespace {

const target fixed_length_target([](input& in) {
  const std::size_t length = 1 + draw_limit(in);
  const auto whole = decode_stream(in, [&](pipeline& p) { p.add(fixed_length_decoder(length)); });

  results frames;
  for (std::size_t offset = 0; offset < whole.stream.size(); offset += length) {
    const std::string frame = whole.stream.substr(offset, length);
    frames.push_back(frame.size() == length ? frame : truncated(frame));
  }
  check_equal(whole.results, frames);
});

}  // namespace
}  // namespace sluice::fuzz::fixed_length_fuzz
