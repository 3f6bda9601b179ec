#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "testing/manual_clock.hpp"

namespace sluice::detail {

/// What a simulated run has to tell: its trace, and its first failure.
class run_record {
 public:
  using sink = std::function<void(std::string_view)>;

  run_record(const manual_clock& clock, sink trace)
      : clock_(clock), start_(clock.now()), trace_(std::move(trace)) {}

  duration elapsed() const noexcept { return clock_.now() - start_; }

  /// `describe` gives the text, and is called only if somebody reads the trace.
  template <class Describe>
  void trace(std::string_view who, Describe describe) const {
    if (trace_) trace_(stamp() + " " + std::string(who) + ": " + std::string(describe()));
  }

  void fail(std::string_view who, std::string_view why) {
    trace(who, [&] { return "FAILS: " + std::string(why); });
    if (!failure_) failure_ = "at " + stamp() + " s, " + std::string(why);
  }

  const std::optional<std::string>& failure() const noexcept { return failure_; }

 private:
  std::string stamp() const { return std::to_string(std::chrono::duration<double>(elapsed()).count()); }

  const manual_clock& clock_;
  time_point start_;
  sink trace_;
  std::optional<std::string> failure_;
};

}  // namespace sluice::detail
