#pragma once

#include <cstdint>

#include <sluice/channel/context.hpp>
#include <sluice/handler/output_watch.hpp>

namespace sluice::mqtt::detail {

/// Says when to ping, and when to give the peer up (MQTT 5, section 3.1.2.10). It looks at the channel eight
/// times in a period, so a packet costs it one store, and it is never early.
class keep_alive {
 public:
  enum class role : std::uint8_t { opening, server, client };
  enum class verdict : std::uint8_t { wait, ping, no_opening, no_input };

  keep_alive() noexcept = default;

  /// While `opening`, the period is all the time that the peer has, whatever it sends.
  keep_alive(role ours, duration period) noexcept : role_(ours), period_(period) {}

  bool is_on() const noexcept { return period_.count() > 0; }
  duration time_to_next_look() const noexcept;

  void note_input() noexcept { has_read_ = true; }
  void note_output() noexcept { has_written_ = true; }

  verdict look(const context& ctx);

 private:
  verdict look_as_client(const channel& connection, bool has_read);

  role role_ = role::opening;
  duration period_;
  bool has_read_ = false;
  bool has_written_ = false;
  bool was_paused_ = false;
  bool awaits_answer_ = false;
  unsigned looks_without_input_ = 0;
  unsigned looks_without_output_ = 0;
  output_watch output_;
};

}  // namespace sluice::mqtt::detail
