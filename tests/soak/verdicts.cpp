#include "soak/verdicts.hpp"

#include <algorithm>
#include <iostream>

namespace sluice::soak {
namespace {

/// Large messages come and go, so single samples are noisy.
template <class Value>
Value median(samples taken, Value sample::* field) {
  std::ranges::sort(taken, {}, field);
  return taken.at(taken.size() / 2).*field;
}

template <class... Parts>
bool verdict(bool passed, const Parts&... parts) {
  ((std::cout << (passed ? "ok    " : "FAIL  ")) << ... << parts) << '\n';
  return passed;
}

bool descriptors_are_flat(const history& seen) {
  const std::size_t expected = seen.at_start.descriptors + seen.connections;
  const std::size_t in_transit = 10 + seen.connections / 1000;
  const auto is_near = [&](std::size_t count) {
    return count + in_transit >= expected && count <= expected + in_transit;
  };
  const std::size_t early = median(seen.before_burst, &sample::descriptors);
  const std::size_t late = median(seen.last_stretch, &sample::descriptors);
  return verdict(is_near(early) && is_near(late), "Descriptors are flat: ", early, " after the warm-up, ",
                 late, " in the last stretch (", expected, " expected, give or take ", in_transit, ").");
}

bool memory_is_flat(const history& seen) {
  const double early = median(seen.before_burst, &sample::mebibytes);
  const double late = median(seen.last_stretch, &sample::mebibytes);
  const double most = early * 1.1;
  return verdict(late <= most, "Memory is flat: ", early, " MiB after the warm-up, ", late,
                 " MiB in the last stretch (at most ", most, ").");
}

bool memory_comes_back(const history& seen) {
  const double before = median(seen.before_burst, &sample::mebibytes);
  const double peak = std::ranges::max(seen.burst, {}, &sample::mebibytes).mebibytes;
  const bool rose =
      verdict(peak >= 2 * before, "The burst raises memory to ", peak, " MiB (at least ", 2 * before, ").");
  const double most = before + (peak - before) / 20;
  const auto back =
      std::ranges::find_if(seen.recovery, [&](const sample& at) { return at.mebibytes <= most; });
  if (back == seen.recovery.end())
    return verdict(false, "Memory stays above ", most, " MiB after the burst.");
  const std::chrono::duration<double> took = back->at - seen.burst.back().at;
  return verdict(took <= recovery_time, "Memory is back at ", back->mebibytes, " MiB (at most ", most, ") ",
                 took.count(), " s after the burst (at most ", recovery_time.count(), ").") &&
         rose;
}

}  // namespace

bool judge(const history& seen, bool is_long_enough) {
  bool passed = true;
  if (is_long_enough) {
    passed &= memory_is_flat(seen);
    passed &= memory_comes_back(seen);
    passed &= descriptors_are_flat(seen);
  } else {
    std::cout << "This run is too short to judge memory, or whether descriptors are flat.\n";
  }
  passed &= verdict(seen.at_end.descriptors == seen.at_start.descriptors,
                    "Descriptors return to their start: ", seen.at_start.descriptors, " before, ",
                    seen.at_end.descriptors, " after.");
  passed &= verdict(seen.exited_cleanly, "The server logs no warning, shuts down and exits with 0.");
  return passed;
}

}  // namespace sluice::soak
