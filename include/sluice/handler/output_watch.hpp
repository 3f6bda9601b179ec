#pragma once

#include <cstdint>

#include <sluice/base/time.hpp>
#include <sluice/channel/channel.hpp>

namespace sluice {

/// Tells a peer that has stopped reading from one that reads slowly, for a handler's own timeouts.
///
/// It goes by what the peer acknowledges, because a large socket buffer takes nothing new for long while a
/// slow reader drains it. It has no timer and sees no message: look several times in each period, always at
/// the same channel and on its loop.
///
///     if (watch_.stalled_for(ctx.channel(), ctx.loop().now()) >= 60s) ctx.abort();
class output_watch {
 public:
  /// How long output has been queued without the peer taking any. It is zero while none is queued, and if the
  /// output has moved, or begun to wait, since the last look. So it is never more than the truth.
  duration stalled_for(const channel& watched, time_point now);

  /// Whether output was queued at the last `stalled_for`.
  bool saw_output() const noexcept { return stalled_since_ != never; }

  /// Use this instead where the bytes in the socket's buffer matter too: whether the peer has taken any since
  /// the last look. The first look may say so without cause.
  bool has_moved(const channel& watched);

  /// The channel's `acknowledged_bytes` as last seen.
  std::uint64_t acknowledged() const noexcept { return acknowledged_; }

 private:
  static constexpr time_point never = time_point::max();

  std::uint64_t acknowledged_ = 0;
  time_point stalled_since_ = never;
};

}  // namespace sluice
