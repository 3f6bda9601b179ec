#include "features/pass.hpp"

#include <sluice/testing/embedded_channel.hpp>

namespace bench {

void pass::feed(std::span<const std::string> reads, const sluice::pipeline_builder& build) {
  sluice::testing::embedded_channel channel(build);
  const auto take_output = [&] {
    const std::string output = channel.sent();
    if (sent != nullptr) *sent += output;
  };
  for (const std::string& each : reads) {
    channel.receive(each);
    if (is_answered) take_output();
  }
  channel.receive_fin();
  take_output();
  if (const auto failure = channel.next_error()) throw *failure;
}

}  // namespace bench
