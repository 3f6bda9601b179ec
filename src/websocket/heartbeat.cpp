#include "websocket/heartbeat.hpp"

#include <string>
#include <utility>

#include <sluice/base/require.hpp>

namespace sluice::websocket::detail {
namespace {

constexpr int looks_in_a_period = 4;

}  // namespace

heartbeat::heartbeat(const options& settings)
    : ping_after_(settings.ping_after), pong_timeout_(settings.pong_timeout) {
  constexpr std::string_view making = "make a WebSocket codec";
  if (ping_after_ < duration())
    throw error(std::errc::invalid_argument, making, "ping_after must not be negative");
  checked_timeout(pong_timeout_, "pong_timeout", making);
}

duration heartbeat::time_to_next_look() const noexcept {
  const duration period = awaits_pong_ ? pong_timeout_ : ping_after_;
  return (period - std::chrono::nanoseconds(1)) / looks_in_a_period + std::chrono::nanoseconds(1);
}

heartbeat::verdict heartbeat::look(const context& ctx) {
  const bool is_held_up = is_held_up_by_us(ctx);
  if (std::exchange(has_heard_, false)) {
    silent_looks_ = 0;
    awaits_pong_ = false;
    return verdict::wait;
  }
  if (is_held_up || ++silent_looks_ < looks_in_a_period) return verdict::wait;
  if (awaits_pong_) return verdict::give_up;
  silent_looks_ = 0;
  awaits_pong_ = pong_timeout_ != duration::max();
  const channel ours = ctx.channel();
  output_.has_moved(ours);  // What the peer takes counts from here.
  bytes_before_ping_ = ours.sent_bytes() + ours.queued_bytes();
  return verdict::ping;
}

/// Whether we have not been reading, or the ping is still behind output that the peer is taking.
bool heartbeat::is_held_up_by_us(const context& ctx) {
  const bool is_paused = !ctx.may_deliver();
  const bool paused = std::exchange(was_paused_, is_paused) || is_paused;
  if (!awaits_pong_) return paused;
  return (output_.has_moved(ctx.channel()) && output_.acknowledged() < bytes_before_ping_) || paused;
}

error heartbeat::timed_out() const {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(pong_timeout_).count();
  return {std::errc::timed_out, "ping a WebSocket",
          "the peer has not answered for " + std::to_string(milliseconds) + " ms"};
}

}  // namespace sluice::websocket::detail
