#pragma once

#include <cstdint>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/output_watch.hpp>

namespace sluice {

enum class idle_kind : std::uint8_t {
  reading,  ///< No byte has come. Time during our own pause or after the peer's FIN does not count.
  writing,  ///< The socket has taken no byte.
  both,     ///< Neither of these. A pause is activity here, unless output is stuck meanwhile.
};

/// What an `idle_monitor` tells the observers behind it.
struct idle_event {
  idle_kind kind;

  /// 1 the first time, and one more for each further period without activity.
  unsigned count;
};

/// How long each kind of idleness lasts before it is reported. Zero is off.
struct idle_options {
  duration reading = {};
  duration writing = {};
  duration both = {};
};

namespace detail {

/// Looks at a channel eight times in each period. It takes no message, so reads and writes pass it at no
/// cost.
class activity_watch : public handler {
 public:
  void on_active(context& ctx) final;
  void on_read_complete(context& /*ctx*/) final { has_read_ = true; }
  void on_input_closed(context& /*ctx*/) final { input_is_closed_ = true; }

 protected:
  /// The first three are those of `idle_kind`.
  enum class condition : std::uint8_t { no_input, no_output, no_traffic, stuck_output };

  /// Does nothing if `period` is zero.
  void watch_for(condition what, duration period);

 private:
  struct watch {
    condition what;
    unsigned count = 0;
    duration period;
    time_point since = {};
  };

  virtual void on_lasted(context& ctx, condition what, duration period, unsigned count) = 0;

  void look(context& ctx, bool is_second_look);
  void note_activity(context& ctx, time_point now);

  std::vector<watch> watches_;
  output_watch output_;
  std::uint64_t sent_ = 0;
  bool has_read_ = false;
  bool input_is_closed_ = false;
  bool was_paused_ = false;
};

}  // namespace detail

// Add these first in the pipeline, where they see every pause. They count bytes, not messages. They are never
// early, and at most an eighth of their period late.

/// Sends an `idle_event` for each period in which the channel is idle.
class idle_monitor final : public detail::activity_watch {
 public:
  explicit idle_monitor(const idle_options& options);

 private:
  void on_lasted(context& ctx, condition what, duration period, unsigned count) override;
};

/// Fails the channel with `std::errc::timed_out` when it is idle for reading. The later handlers get the
/// error first, and may write a last word or close.
class read_timeout final : public detail::activity_watch {
 public:
  explicit read_timeout(duration limit) { watch_for(condition::no_input, limit); }

 private:
  void on_lasted(context& ctx, condition what, duration period, unsigned count) override;
};

/// Aborts the channel with `std::errc::timed_out` when output waits and the peer takes none of it. A large
/// write may take any time, as long as it moves.
class write_timeout final : public detail::activity_watch {
 public:
  explicit write_timeout(duration limit) { watch_for(condition::stuck_output, limit); }

 private:
  void on_lasted(context& ctx, condition what, duration period, unsigned count) override;
};

}  // namespace sluice
