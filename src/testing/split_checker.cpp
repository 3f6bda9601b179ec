#include <sluice/testing/split_checker.hpp>

#include <algorithm>

#include <sluice/testing/embedded_channel.hpp>

#include "testing/embedded_loop.hpp"

namespace sluice::testing {
namespace {

using transcript = std::vector<std::string>;

class recorder final : public reader<bytes, std::string> {
 public:
  explicit recorder(transcript& lines) : lines_(&lines) {}

  void on_read(context& /*ctx*/, bytes frame) override { lines_->push_back(frame.to_string()); }
  void on_read(context& /*ctx*/, std::string text) override { lines_->push_back(std::move(text)); }

  void on_error(context& /*ctx*/, const error& failure) override {
    const std::string leftover(failure.leftover());
    lines_->push_back("error: " + failure.message() + (leftover.empty() ? "" : " [" + leftover + "]"));
  }

 private:
  transcript* lines_;
};

transcript feed(const pipeline_builder& build, std::string_view input, std::size_t first_size,
                std::size_t later_size) {
  transcript lines;
  {
    embedded_channel channel([&](pipeline& handlers) {
      build(handlers);
      handlers.add(recorder(lines));
    });
    for (std::size_t size = first_size; !input.empty(); size = later_size) {
      channel.receive(input.substr(0, size));
      input.remove_prefix(std::min(size, input.size()));
    }
    channel.receive_fin();
    (void)channel.next_read<std::string>();  // Throws if a message of another type passed the recorder.
  }
  return lines;
}

void compare(const transcript& whole, const transcript& split, const std::string& how) {
  const auto [expected, actual] = std::ranges::mismatch(whole, split);
  if (expected == whole.end() && actual == split.end()) return;
  const auto quoted = [](const transcript& lines, auto at) {
    return at == lines.end() ? "nothing" : "'" + *at + "'";
  };
  throw error(errc::malformed, "decode input " + how,
              "result " + std::to_string(expected - whole.begin() + 1) + " is " + quoted(split, actual) +
                  ", but whole input gives " + quoted(whole, expected));
}

}  // namespace

transcript check_splits(const pipeline_builder& build, std::string_view input) {
  const auto one_loop_for_all = detail::embedded_loop::for_this_thread();
  transcript whole = feed(build, input, input.size(), input.size());
  for (std::size_t at = 1; at < input.size(); ++at) {
    compare(whole, feed(build, input, at, input.size()), "split after byte " + std::to_string(at));
  }
  constexpr std::size_t largest_piece = 16;
  for (std::size_t size = 1; size <= largest_piece && size < input.size(); ++size) {
    compare(whole, feed(build, input, size, size), "in pieces of " + std::to_string(size));
  }
  return whole;
}

}  // namespace sluice::testing
