#pragma once

#include <cstdint>

#include <sluice/handler/detail/activity_watch.hpp>

namespace sluice {

/// In which direction a channel is idle.
enum class idle_kind : std::uint8_t {
  reading,  ///< No byte has come. Time during our own pause or after the peer's FIN does not count.
  writing,  ///< The socket has taken no byte.
  both,     ///< Neither of these. A pause is activity here, unless output is stuck meanwhile.
};

/// What an `idle_monitor` tells the observers behind it.
struct [[gnu::visibility("default")]] idle_event {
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

/// Sends an `idle_event` for each period in which the channel is idle.
///
/// Add it first in the pipeline, where it sees every pause. It counts bytes, not messages. It is never early,
/// and at most an eighth of its period late. All this holds for `read_timeout` and `write_timeout` too.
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
  explicit read_timeout(duration limit);

 private:
  void on_lasted(context& ctx, condition what, duration period, unsigned count) override;
};

/// Aborts the channel with `std::errc::timed_out` when output waits and the peer takes none of it. A large
/// write may take any time, as long as it moves.
class write_timeout final : public detail::activity_watch {
 public:
  explicit write_timeout(duration limit);

 private:
  void on_lasted(context& ctx, condition what, duration period, unsigned count) override;
};

}  // namespace sluice
