#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include <sluice/channel/channel.hpp>
#include <sluice/channel/tracked_write.hpp>

namespace sluice::detail {

class write_tracker {
 public:
  write_tracker(channel written_to, progress_listener listener)
      : target(std::move(written_to)), on_progress(std::move(listener)), done(&target.loop()) {
    future_access::state_of(done).can_be_cancelled = false;  // It could not say that it came too late.
  }

  bool is_waiting() const noexcept { return is_waiting_.load(); }

  /// True for whichever comes first: the loop, which sends the write, or a cancel.
  bool claim() noexcept { return is_waiting_.exchange(false); }

  /// Tells the listener, if it is news, that the stream has been sent up to `position`.
  void report(std::uint64_t position, std::uint64_t total);

  const channel target;
  progress_listener on_progress;
  promise<void> done;

  // Its place in the stream.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

 private:
  write_progress reported_{};
  std::atomic<bool> is_waiting_ = true;
};

struct tracked_message {
  std::size_t size_hint() const { return message.size_hint() + sizeof(write_tracker); }

  std::shared_ptr<write_tracker> tracker;
  stored_message message;
};

}  // namespace sluice::detail
