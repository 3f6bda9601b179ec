#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "retained.hpp"
#include "session.hpp"

namespace broker {

/// One loop's part of the broker: the sessions whose identifiers hash to it, and all retained messages.
///
/// A session never moves, and writes to its client on whichever loop that is. Every shard gets every message,
/// and all in one order, so there is no race between publishing, subscribing and taking a session over.
class shard {
 public:
  using all = sluice::sharded<shard>;

  shard(all shards, const limits& bounds)
      : shards_(std::move(shards)), limits_(bounds), retained_(bounds.retained) {}

  static std::size_t home_of(std::string_view client_id, const all& shards) {
    return std::hash<std::string_view>()(client_id) % shards.size();
  }

  void connect(const sluice::channel& client, const mqtt::connect& request) {
    mqtt::connack answer{.properties = {{property::maximum_qos, 1},
                                        {property::topic_alias_maximum, 16},
                                        {property::shared_subscription_available, false},
                                        {property::subscription_identifier_available, false}}};
    const std::string id = request.client_id.empty() ? unused_id() : request.client_id;
    if (request.client_id.empty()) answer.properties.add(property::assigned_client_identifier, id);

    const bool is_full = sessions_.size() - connected_.size() >= limits_.absent_clients;
    if (is_full && !sessions_.contains(id) && session::expiry_asked_by(request) != 0)
      return client.write_if_open(mqtt::connack{.reason = mqtt::reason::quota_exceeded});

    if (session* old = find(id); old != nullptr && old->out.client()) {
      old->out.client().write_if_open(mqtt::disconnect{.reason = mqtt::reason::session_taken_over});
      part_with_client(*old);
    }
    if (session* old = find(id); old != nullptr && request.clean_start) end(*old);

    const auto [place, is_new] = sessions_.try_emplace(id, id, ++serial_, limits_, *loop_, memory_);
    answer.session_present = !is_new;
    client.write_if_open(std::move(answer));
    connected_[client.id()] = &place->second;
    place->second.attach(client, request);
    keep_to_memory_limit();
  }

  /// Without a `farewell`, the connection has been lost.
  void leave(const sluice::channel& client, const std::optional<mqtt::disconnect>& farewell) {
    session* const own = find(client);
    if (own == nullptr) return;
    if (farewell) {
      own->expiry = farewell->properties.find(property::session_expiry_interval).value_or(own->expiry);
      if (farewell->reason == mqtt::reason::success) own->will.reset();
    }
    part_with_client(*own);
  }

  void subscribe(const sluice::channel& client, const mqtt::subscribe& request) {
    session* const own = find(client);
    if (own == nullptr) return;
    mqtt::suback answer{.id = request.id};
    std::vector<const mqtt::subscription*> with_retained;
    for (const mqtt::subscription& each : request.subscriptions) {
      const bool is_new = !own->filters.contains(each.filter);
      // Each may search all retained messages, and one that is repeated is no new subscription.
      const bool is_too_many = with_retained.size() >= limits_.subscriptions;
      answer.reasons.push_back(is_too_many ? mqtt::reason::quota_exceeded : add_subscription(*own, each));
      const bool wants_retained = each.retain_handling == mqtt::retain_handling::always ||
                                  (each.retain_handling == mqtt::retain_handling::if_new && is_new);
      if (wants_retained && !is_failure(answer.reasons.back())) with_retained.push_back(&each);
    }
    client.write_if_open(std::move(answer));
    for (const mqtt::subscription* each : with_retained) {
      retained_.for_each_match(each->filter, [&](const kept_message::pointer& kept) {
        const mqtt::delivery how{.qos = std::min(each->qos, kept->packet.delivery().qos), .retain = true};
        own->out.add(*kept, how, [&] { return kept; });
      });
    }
    if (own->out.has_overflowed()) expel(*own, "it is too far behind");
    keep_to_memory_limit();
  }

  void unsubscribe(const sluice::channel& client, const mqtt::unsubscribe& request) {
    session* const own = find(client);
    if (own == nullptr) return;
    mqtt::unsuback answer{.id = request.id};
    for (const std::string& filter : request.filters) {
      own->remove_filter(filter);
      answer.reasons.push_back(subscriptions_.remove(filter, own->number)
                                   ? mqtt::reason::success
                                   : mqtt::reason::no_subscription_existed);
    }
    client.write_if_open(std::move(answer));
  }

  void acknowledge(const sluice::channel& client, std::uint16_t id) {
    if (session* own = find(client)) own->out.acknowledge(id);
  }

  /// `publisher` is the id of a channel, or 0. Returns false if the message was to be retained and is not.
  bool publish(const message& content, std::uint64_t publisher) {
    kept_message::pointer kept;
    const auto keep = [&] { return kept ? kept : kept = std::make_shared<kept_message>(content, memory_); };
    find_matches(content, publisher);
    for (session* each : matched_) {
      each->out.add(content, *std::exchange(each->match, std::nullopt), keep);
      if (each->out.has_overflowed()) expel(*each, "it is too far behind");
    }
    const bool is_taken = !content.packet.delivery().retain || retained_.put(keep());
    if (!is_taken && loop_->index() == 0)
      warn("there is no room to retain " + std::string(content.packet.topic()));
    kept.reset();
    keep_to_memory_limit();
    return is_taken;
  }

 private:
  struct interest {
    session* subscriber;
    mqtt::qos qos;
    bool no_local;
    bool retain_as_published;
  };

  static void warn(const std::string& text) { sluice::log(sluice::log_level::warning, text); }

  session* find(const std::string& id) {
    const auto found = sessions_.find(id);
    return found == sessions_.end() ? nullptr : &found->second;
  }

  /// Null if the client has lost its session.
  session* find(const sluice::channel& client) {
    const auto found = connected_.find(client.id());
    return found == connected_.end() ? nullptr : found->second;
  }

  /// Fills `matched_`, and gives each of those its `match`.
  void find_matches(const message& content, std::uint64_t publisher) {
    const mqtt::delivery& given = content.packet.delivery();
    const auto note_match = [&](std::uint64_t /*number*/, const interest& each) {
      session& to = *each.subscriber;
      if (each.no_local && to.out.client() && to.out.client().id() == publisher) return;
      if (!to.match) {
        to.match = mqtt::delivery{};
        matched_.push_back(&to);
      }
      to.match->qos = std::max(to.match->qos, std::min(each.qos, given.qos));
      to.match->retain |= given.retain && each.retain_as_published;
    };
    matched_.clear();
    subscriptions_.for_each_match(content.packet.topic(), note_match);
  }

  /// One that leads here when the client comes back with it.
  std::string unused_id() {
    while (true) {
      std::string id = "sluice" + std::to_string(++serial_);
      if (home_of(id, shards_) == loop_->index() && !sessions_.contains(id)) return id;
    }
  }

  mqtt::reason add_subscription(session& own, const mqtt::subscription& asked) {
    if (mqtt::as_shared(asked.filter)) return mqtt::reason::shared_subscriptions_not_supported;
    if (own.filters.size() >= limits_.subscriptions && !own.filters.contains(asked.filter))
      return mqtt::reason::quota_exceeded;
    const mqtt::qos qos = std::min(asked.qos, mqtt::qos::at_least_once);
    if (!subscriptions_.add(asked.filter, own.number, {&own, qos, asked.no_local, asked.retain_as_published}))
      return mqtt::reason::topic_filter_invalid;
    own.add_filter(asked.filter);
    return mqtt::granted(qos);
  }

  void part_with_client(session& own) {
    if (own.expiry == 0) return end(own);
    connected_.erase(own.out.client().id());
    own.out.detach();
    if (own.expiry != session::for_ever)
      own.expiry_timer = loop_->schedule(std::chrono::seconds(own.expiry), [this, &own] { end(own); });
    const auto publish_its_will = [this, &own] { publish_will(std::exchange(own.will, std::nullopt)); };
    if (own.will_delay == 0) return publish_its_will();
    if (own.will) own.will_timer = loop_->schedule(std::chrono::seconds(own.will_delay), publish_its_will);
  }

  /// It frees a sixteenth more than it must, so that the sessions are seldom sorted.
  void keep_to_memory_limit() {
    if (memory_ <= limits_.memory) return;
    std::vector<session*> by_size;
    for (auto& [id, each] : sessions_) by_size.push_back(&each);
    std::ranges::sort(by_size, {}, &session::size);
    for (; !by_size.empty() && memory_ > limits_.memory / 16 * 15; by_size.pop_back())
      expel(*by_size.back(), "it is the largest, and memory is short");
  }

  /// A session with a hole must not go on. Its client learns of that now, or from its next CONNACK.
  void expel(session& own, const std::string& cause) {
    warn("the session of " + own.id + " ends, because " + cause);
    if (own.out.client())
      own.out.client().write_if_open(mqtt::disconnect{.reason = mqtt::reason::quota_exceeded});
    end(own);
  }

  void end(session& own) {
    if (own.out.client()) connected_.erase(own.out.client().id());
    for (const std::string& filter : own.filters) subscriptions_.remove(filter, own.number);
    const std::optional<mqtt::prepared> will = std::move(own.will);
    sessions_.erase(sessions_.find(own.id));
    publish_will(will);
  }

  void publish_will(const std::optional<mqtt::prepared>& will) {
    if (!will) return;
    const message content(will->to_publish(), *loop_);
    shards_.tell_all({}, content.size(), [content](shard& each) { each.publish(content, 0); });
  }

  all shards_;
  limits limits_;
  sluice::executor* loop_ = sluice::executor::current();
  std::size_t memory_ = 0;  // Ahead of all that has a `charge` on it.
  std::unordered_map<std::string, session> sessions_;
  std::unordered_map<std::uint64_t, session*> connected_;
  mqtt::subscription_tree<std::uint64_t, interest> subscriptions_;
  retained_messages retained_;
  std::vector<session*> matched_;
  std::uint64_t serial_ = 0;
};

}  // namespace broker
