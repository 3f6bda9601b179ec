#pragma once

#include <map>

#include "message.hpp"

namespace broker {

/// The last retained message of each topic. It reads no clock, so that every loop's copy decides alike.
class retained_messages {
 public:
  explicit retained_messages(std::size_t limit) : limit_(limit) {}

  /// An empty payload only removes. Returns false if there is no room.
  bool put(const kept_message::pointer& latest) {
    if (const auto old = by_topic_.find(latest->packet.topic()); old != by_topic_.end()) erase(old);
    if (latest->packet.payload().empty()) return true;
    if (size_ + latest->size() > limit_) erase_expired(latest->arrived);
    if (size_ + latest->size() > limit_) return false;
    size_ += latest->size();
    by_topic_.emplace(latest->packet.topic(), latest);
    return true;
  }

  void for_each_match(std::string_view filter, auto visit) const {
    const std::string_view prefix = mqtt::literal_prefix(filter);
    for (auto each = by_topic_.lower_bound(prefix);
         each != by_topic_.end() && each->first.starts_with(prefix); ++each) {
      if (mqtt::matches(filter, each->first)) visit(each->second);
    }
  }

 private:
  /// A key is a view of its message.
  using index = std::map<std::string_view, kept_message::pointer>;

  index::iterator erase(index::iterator old) {
    size_ -= old->second->size();
    return by_topic_.erase(old);
  }

  void erase_expired(sluice::time_point now) {
    if (now < next_search_) return;
    next_search_ = now + std::chrono::seconds(1);
    for (auto each = by_topic_.begin(); each != by_topic_.end();)
      each = each->second->has_expired(now) ? erase(each) : std::next(each);
  }

  index by_topic_;
  std::size_t limit_;
  std::size_t size_ = 0;
  sluice::time_point next_search_ = sluice::time_point::min();
};

}  // namespace broker
