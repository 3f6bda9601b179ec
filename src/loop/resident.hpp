#pragma once

#include <cstdint>

#include "base/intrusive_list.hpp"

namespace sluice::detail {

/// The steps of a graceful shutdown. A group takes the next when all of its loops have finished the current
/// one.
enum class shutdown_stage : std::uint8_t { running, draining_servers, draining_clients, stopping };

/// Something that a loop must see to its end before it stops: a channel, or a connect in progress.
class resident : public list_link<resident> {
 public:
  /// Asks it to finish its work and leave. Called at most once.
  virtual void drain() = 0;

  /// The time is up. Called in every turn until it has left.
  virtual void evict() = 0;

  /// The call that was asked for with `loop_core::defer`.
  virtual void end_turn() {}

 protected:
  ~resident() = default;
};

/// A loop's residents, by the stage in which they drain.
class resident_set {
 public:
  void add(resident& added, shutdown_stage drains_in) noexcept {
    (drains_in == shutdown_stage::draining_servers ? servers_ : clients_).working.push_back(added);
  }

  void drain(shutdown_stage stage) {
    servers_.drain();
    if (stage >= shutdown_stage::draining_clients) clients_.drain();
  }

  void evict_all() {
    drain(shutdown_stage::stopping);
    for (tier* each : {&servers_, &clients_}) each->draining.for_each([](resident& left) { left.evict(); });
  }

  bool is_drained(shutdown_stage stage) const noexcept {
    return servers_.empty() && (stage == shutdown_stage::draining_servers || clients_.empty());
  }

 private:
  struct tier {
    bool empty() const noexcept { return working.empty() && draining.empty(); }

    void drain() {
      while (resident* next = working.pop_front()) {
        draining.push_back(*next);
        next->drain();
      }
    }

    intrusive_list<resident> working;
    intrusive_list<resident> draining;
  };

  tier servers_;
  tier clients_;
};

}  // namespace sluice::detail
