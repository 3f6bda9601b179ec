#include "mqtt/keep_alive.hpp"

#include <utility>

namespace sluice::mqtt::detail {
namespace {

constexpr unsigned looks_in_a_period = 8;

}  // namespace

duration keep_alive::time_to_next_look() const noexcept { return period_ / looks_in_a_period; }

keep_alive::verdict keep_alive::look(const context& ctx) {
  // Our own pause is not the peer's silence, and what waited behind one may not have been read yet.
  const bool is_paused = !ctx.may_deliver();
  const bool is_excused = std::exchange(was_paused_, is_paused) || is_paused;
  const bool has_read = std::exchange(has_read_, false) && role_ != role::opening;
  looks_without_input_ = has_read || is_excused ? 0 : looks_without_input_ + 1;

  switch (role_) {
    case role::opening: return looks_without_input_ < looks_in_a_period ? verdict::wait : verdict::no_opening;
    case role::server:
      return looks_without_input_ < looks_in_a_period * 3 / 2 ? verdict::wait : verdict::no_input;
    case role::client: return look_as_client(ctx.channel(), has_read);
  }
  std::unreachable();
}

keep_alive::verdict keep_alive::look_as_client(const channel& connection, bool has_read) {
  looks_without_output_ = std::exchange(has_written_, false) ? 0 : looks_without_output_ + 1;
  if (has_read) awaits_answer_ = false;
  if (awaits_answer_) {
    // The ping may be behind output that the server is taking.
    if (connection.queued_bytes() != 0 && output_.has_moved(connection)) looks_without_input_ = 0;
    if (looks_without_input_ >= looks_in_a_period) return verdict::no_input;
  }

  // One look goes by before a write is seen, and one is to spare. A client that only writes must ask too, or
  // it would never find a dead server.
  const bool is_due = looks_without_output_ >= looks_in_a_period - 2;
  if (!is_due && looks_without_input_ < looks_in_a_period) return verdict::wait;
  if (!std::exchange(awaits_answer_, true)) looks_without_input_ = 0;
  return verdict::ping;
}

}  // namespace sluice::mqtt::detail
