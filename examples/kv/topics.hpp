#pragma once

// Who has subscribed to what in `kv`. All loops share it.

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include <sluice/redis.hpp>

#include "store.hpp"

namespace kv {

class topics {
 public:
  void subscribe(std::string_view topic, const sluice::channel& subscriber) {
    const std::scoped_lock lock(mutex_);
    audiences_[std::string(topic)].insert(subscriber);
  }

  /// What the subscriber writes after this comes behind its last message of that topic.
  void unsubscribe(std::string_view topic, const sluice::channel& subscriber) {
    const std::scoped_lock lock(mutex_);
    const auto found = audiences_.find(topic);
    if (found != audiences_.end() && found->second.erase(subscriber) != 0 && found->second.empty())
      audiences_.erase(found);
  }

  /// Returns how many get it. Under one lock, all see the messages of all topics in one order. A write never
  /// waits: a subscriber that does not read is dropped at its channel's write limit. It may run the
  /// subscriber's encoders, but neither `on_read` nor `on_inactive`, which take this lock.
  std::size_t publish(std::string_view topic, std::string_view payload) {
    const auto message = sluice::redis::value::push({"message", topic, payload});
    const std::scoped_lock lock(mutex_);
    const auto found = audiences_.find(topic);
    if (found == audiences_.end()) return 0;
    std::size_t reached = 0;
    for (const sluice::channel& subscriber : found->second) {
      if (!subscriber.is_open()) continue;
      subscriber.write_if_open(message);
      ++reached;
    }
    return reached;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::unordered_set<sluice::channel>, text_hash, std::equal_to<>> audiences_;
};

}  // namespace kv
