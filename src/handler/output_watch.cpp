#include <sluice/handler/output_watch.hpp>

#include <utility>

namespace sluice {

duration output_watch::stalled_for(const channel& watched, time_point now) {
  // An idle channel costs no system call.
  if (watched.queued_bytes() == 0) {
    stalled_since_ = never;
    return {};
  }
  if (has_moved(watched) || !saw_output()) stalled_since_ = now;
  return now - stalled_since_;
}

bool output_watch::has_moved(const channel& watched) {
  const std::uint64_t acknowledged = watched.acknowledged_bytes();
  return std::exchange(acknowledged_, acknowledged) != acknowledged;
}

}  // namespace sluice
