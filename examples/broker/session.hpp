#pragma once

#include <set>

#include "outbox.hpp"

namespace broker {

/// All that the broker keeps for one client identifier. It can outlast connections.
struct session {
  static constexpr std::uint32_t for_ever = UINT32_MAX;

  /// In seconds.
  static std::uint32_t expiry_asked_by(const mqtt::connect& request) {
    if (request.version == mqtt::version::v3_1_1) return request.clean_start ? 0 : for_ever;
    return request.properties.find(property::session_expiry_interval).value_or(0);
  }

  session(std::string client_id, std::uint64_t serial, outbox empty)
      : id(std::move(client_id)), number(serial), out(std::move(empty)) {}
  ~session() { cancel_timers(); }

  void attach(const sluice::channel& client, const mqtt::connect& request) {
    cancel_timers();
    expiry = expiry_asked_by(request);
    will.reset();
    if (std::optional<mqtt::publish> last_word = request.will) {
      will_delay = last_word->properties.find(property::will_delay_interval).value_or(0);
      last_word->properties.remove(property::will_delay_interval);
      will.emplace(*last_word);
    }
    out.attach(client, request);
  }

  void cancel_timers() const {
    will_timer.cancel();
    expiry_timer.cancel();
  }

  std::string id;
  std::uint64_t number;
  outbox out;
  std::set<std::string> filters;

  std::uint32_t expiry = 0;
  sluice::timer expiry_timer;
  std::optional<mqtt::prepared> will;
  std::uint32_t will_delay = 0;
  sluice::timer will_timer;

  /// While a message is routed: the best that its matching subscriptions ask for.
  std::optional<mqtt::delivery> match;
};

}  // namespace broker
