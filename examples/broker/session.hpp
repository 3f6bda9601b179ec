#pragma once

#include <algorithm>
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

  session(std::string client_id, std::uint64_t serial, const limits& bounds, const sluice::executor& home,
          std::size_t& memory)
      : id(std::move(client_id)),
        number(serial),
        out(bounds, home, memory),
        for_filters(memory),
        for_id_and_will(memory) {}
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
    for_id_and_will.set((2 * id.size()) + (will ? will->size_hint() : 0));
    out.attach(client, request);
  }

  void add_filter(const std::string& filter) {
    if (filters.insert(filter).second) for_filters.add(memory_of(filter));
  }

  void remove_filter(const std::string& filter) {
    if (filters.erase(filter) != 0) for_filters.remove(memory_of(filter));
  }

  /// It is here, and in the tree with a node for each level.
  static std::size_t memory_of(std::string_view filter) {
    return (2 * filter.size()) + (256 * static_cast<std::size_t>(1 + std::ranges::count(filter, '/')));
  }

  std::size_t size() const { return out.size() + for_filters.size() + for_id_and_will.size(); }

  void cancel_timers() const {
    will_timer.cancel();
    expiry_timer.cancel();
  }

  std::string id;
  std::uint64_t number;
  outbox out;
  std::set<std::string> filters;
  charge for_filters;
  charge for_id_and_will;

  std::uint32_t expiry = 0;
  sluice::timer expiry_timer;
  std::optional<mqtt::prepared> will;
  std::uint32_t will_delay = 0;
  sluice::timer will_timer;

  /// While a message is routed: the best that its matching subscriptions ask for.
  std::optional<mqtt::delivery> match;
};

}  // namespace broker
