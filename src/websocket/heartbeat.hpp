#pragma once

#include <cstdint>

#include <sluice/channel/context.hpp>
#include <sluice/handler/output_watch.hpp>
#include <sluice/websocket/options.hpp>

namespace sluice::websocket::detail {

/// Tells when a silent peer is due a ping, and when it is dead.
///
/// It counts looks, several in each period, so a read costs it neither a clock nor a timer. It is never
/// early, and at most one look late.
class heartbeat {
 public:
  enum class verdict : std::uint8_t { wait, ping, give_up };

  /// Throws if a time is invalid.
  explicit heartbeat(const options& settings);

  bool is_on() const noexcept { return ping_after_.count() != 0; }
  void note_input() noexcept { has_heard_ = true; }

  duration time_to_next_look() const noexcept;
  verdict look(const context& ctx);

  error timed_out() const;

 private:
  bool is_held_up_by_us(const context& ctx);

  duration ping_after_;
  duration pong_timeout_;
  output_watch output_;
  std::uint64_t bytes_before_ping_ = 0;
  std::uint8_t silent_looks_ = 0;
  bool has_heard_ = false;
  bool was_paused_ = false;
  bool awaits_pong_ = false;
};

}  // namespace sluice::websocket::detail
