#pragma once

#include <algorithm>
#include <deque>
#include <memory>

#include <sluice/buffer/bytes.hpp>

#include "channel/handler_list.hpp"

namespace sluice::detail {

/// Inbound messages that wait for a pause to end, in the order in which they must be delivered. What has come
/// furthest through the pipeline is earliest in the stream, so it goes first.
class held_input {
 public:
  struct entry {
    context* from;  ///< The handler that passed it on, or null for the socket.
    stored_message message;
  };

  bool empty() const noexcept { return !entries_; }
  const context* next_source() const noexcept { return entries_->front().from; }
  const stored_message& next_message() const noexcept { return entries_->front().message; }

  /// Whether something held must be delivered before a message that `from` passes on now.
  bool has_earlier_than(const context* from) const noexcept {
    return !empty() && handler_list::rank(next_source()) >= handler_list::rank(from);
  }

  /// Behind what `from` has passed on already.
  void add(context* from, message_ref message) { insert(from, message, handler_list::rank(from)); }

  /// Ahead of what `from` has passed on already.
  void put_back(context* from, message_ref message) { insert(from, message, handler_list::rank(from) + 1); }

  /// `to` comes right behind `from`, so the order stays.
  void change_source(const context* from, context* to) {
    if (empty()) return;
    for (entry& each : *entries_) each.from = each.from == from ? to : each.from;
  }

  entry take_next() {
    entry next = std::move(entries_->front());
    entries_->pop_front();
    if (entries_->empty()) entries_.reset();
    return next;
  }

 private:
  void insert(context* from, message_ref message, std::size_t behind_rank) {
    if (auto* data = any_message(message).get_if<bytes>()) data->shrink_to_fit();
    entry added{.from = from, .message = stored_message(message)};
    if (!entries_) entries_ = std::make_unique<std::deque<entry>>();
    const auto goes_before = [&](const entry& held) { return handler_list::rank(held.from) >= behind_rank; };
    entries_->insert(std::ranges::partition_point(*entries_, goes_before), std::move(added));
  }

  std::unique_ptr<std::deque<entry>> entries_;  // An empty deque would keep half a kilobyte.
};

}  // namespace sluice::detail
