#pragma once

#include <algorithm>
#include <deque>

#include "message.hpp"

namespace broker {

/// The messages of one session, in order: those that wait, and those that its client has yet to acknowledge.
class outbox {
 public:
  outbox(const limits& bounds, const sluice::executor& home, std::size_t& memory)
      : limits_(&bounds), home_(&home), entries_(memory) {}

  /// Empty while the client is away.
  const sluice::channel& client() const { return client_; }

  /// Of its messages, also those that it shares.
  std::size_t size() const { return size_; }

  /// Whether a message at QoS 1 has found no room, so that the session must end.
  bool has_overflowed() const { return has_overflowed_; }

  void attach(const sluice::channel& client, const mqtt::connect& request) {
    constexpr std::uint16_t widest_window = 1024;
    client_ = client;
    version_ = request.version;
    window_ =
        std::min(request.properties.find(property::receive_maximum).value_or(widest_window), widest_window);
    max_packet_ = request.properties.find(property::maximum_packet_size).value_or(UINT32_MAX);
    send_waiting();
  }

  /// What was not acknowledged goes again, under the same identifiers.
  void detach() {
    client_ = {};
    for (; !in_flight_.empty(); in_flight_.pop_back()) {
      in_flight_.back().how.dup = true;
      waiting_.push_front(std::move(in_flight_.back()));
    }
  }

  /// `keep()` gives the message as a `kept_message::pointer`. Most at QoS 0 go at once, and need none.
  void add(const message& content, const mqtt::delivery& how, const auto& keep) {
    const std::size_t backlog = size_ + (client_ ? client_.queued_bytes() : 0);
    if (how.qos == mqtt::qos::at_most_once) {
      if (!client_ || backlog >= limits_->backlog_for_qos_0) return;
      if (waiting_.empty()) return (void)send(content, how);
    }
    has_overflowed_ |= backlog >= limits_->backlog;
    if (has_overflowed_) return;
    waiting_.push_back({keep(), how});
    size_ += content.size();
    entries_.add(sizeof(entry));
    send_waiting();
  }

  void acknowledge(std::uint16_t id) {
    const auto done = std::ranges::find(in_flight_, id, [](const entry& each) { return each.how.id; });
    if (done == in_flight_.end()) return;
    note_gone(*done);
    in_flight_.erase(done);
    send_waiting();
  }

 private:
  struct entry {
    kept_message::pointer content;
    mqtt::delivery how;
  };

  void note_gone(const entry& done) {
    size_ -= done.content->size();
    entries_.remove(sizeof(entry));
  }

  void send_waiting() {
    for (; client_ && !waiting_.empty(); waiting_.pop_front()) {
      entry& next = waiting_.front();
      const bool is_tracked = next.how.qos != mqtt::qos::at_most_once;
      if (is_tracked && (in_flight_.size() >= window_ || !give_id(next.how))) return;
      if (send(*next.content, next.how) && is_tracked) {
        in_flight_.push_back(std::move(next));
      } else {
        note_gone(next);
      }
    }
  }

  /// Identifiers go round in order, so the only one that can still be in use is the oldest.
  bool give_id(mqtt::delivery& how) {
    if (how.id != 0) return true;
    const auto next = static_cast<std::uint16_t>((last_id_ % UINT16_MAX) + 1);
    if (!in_flight_.empty() && in_flight_.front().how.id == next) return false;
    how.id = last_id_ = next;
    return true;
  }

  /// Returns false if the protocol says to drop the message.
  bool send(const message& content, const mqtt::delivery& how) {
    mqtt::prepared packet = content.packet.sent_as(how);
    if (content.lifetime && !how.dup && content.has_expired(home_->now())) return false;
    if (max_packet_ != UINT32_MAX && packet.packet_size(version_) > max_packet_) {
      sluice::log(sluice::log_level::warning, client_.to_string() + ": a message is larger than it takes");
      return false;
    }
    content.lifetime ? client_.write_if_open(aged(packet, content))
                     : client_.write_if_open(std::move(packet));
    return true;
  }

  /// The subscriber is told how much of the lifetime is left.
  mqtt::publish aged(const mqtt::prepared& packet, const message& content) const {
    const auto waited = std::chrono::floor<std::chrono::seconds>(home_->now() - content.arrived).count();
    const auto left = static_cast<std::uint32_t>(std::max<std::int64_t>(*content.lifetime - waited, 0));
    mqtt::publish changed = packet.to_publish();
    changed.properties.remove(property::message_expiry_interval).add(property::message_expiry_interval, left);
    return changed;
  }

  const limits* limits_;
  const sluice::executor* home_;
  sluice::channel client_;
  mqtt::version version_ = mqtt::version::v5;
  std::uint16_t window_ = 0;
  std::uint16_t last_id_ = 0;
  std::uint32_t max_packet_ = 0;
  std::deque<entry> waiting_;
  std::deque<entry> in_flight_;
  std::size_t size_ = 0;
  charge entries_;
  bool has_overflowed_ = false;
};

}  // namespace broker
