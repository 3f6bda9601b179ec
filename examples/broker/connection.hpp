#pragma once

#include "shard.hpp"

namespace broker {

/// Refuses what the broker does not have, and hands the rest to the shards.
class connection : public sluice::reader<mqtt::publish&&, mqtt::puback&&, mqtt::connect, mqtt::subscribe,
                                         mqtt::unsubscribe, sluice::any_message>,
                   public sluice::observer<mqtt::disconnect> {
 public:
  explicit connection(shard::all shards) : shards_(std::move(shards)) {}

  void on_active(sluice::context& ctx) override {
    client_ = ctx.channel();
    // A client that is behind with its reading may still publish, acknowledge and ping.
    client_.set_pause_when_unwritable(false);
  }

  void on_read(sluice::context& ctx, mqtt::connect request) override {
    if (request.properties.contains(property::authentication_method))
      return ctx.write(mqtt::connack{.reason = mqtt::reason::bad_authentication_method});
    if (request.will && request.will->qos == mqtt::qos::exactly_once)
      return ctx.write(mqtt::connack{.reason = mqtt::reason::qos_not_supported});
    version_ = request.version;
    home_ = request.client_id.empty() ? ctx.loop().index() : shard::home_of(request.client_id, shards_);
    tell_home(0, &shard::connect, std::move(request));
  }

  void on_read(sluice::context& ctx, mqtt::publish&& published) override {
    if (published.qos == mqtt::qos::exactly_once) return refuse(ctx, mqtt::reason::qos_not_supported);
    message content(published, ctx.loop());
    const std::size_t size = content.size();
    sluice::channel to_answer = published.qos == mqtt::qos::at_least_once ? client_ : sluice::channel();
    shards_.tell_all(
        client_, size,
        [content = std::move(content), from = client_.id(), to_answer = std::move(to_answer)](shard& each) {
          const bool is_taken = each.publish(content, from);
          // The other shards have it in their queues by now, ahead of all that can follow.
          if (!to_answer || !to_answer.loop().in_loop()) return;
          to_answer.write_if_open(
              mqtt::puback{.id = content.packet.delivery().id,
                           .reason = is_taken ? mqtt::reason::success : mqtt::reason::quota_exceeded});
        });
  }

  void on_read(sluice::context& /*ctx*/, mqtt::puback&& receipt) override {
    tell_home(0, &shard::acknowledge, receipt.id);
  }

  void on_read(sluice::context& ctx, mqtt::subscribe request) override {
    if (request.properties.contains(property::subscription_identifier))
      return refuse(ctx, mqtt::reason::subscription_identifiers_not_supported);
    const auto is_shared = [](const mqtt::subscription& each) {
      return mqtt::as_shared(each.filter).has_value();
    };
    if (version_ == mqtt::version::v5 && std::ranges::any_of(request.subscriptions, is_shared))
      return refuse(ctx, mqtt::reason::shared_subscriptions_not_supported);
    const std::size_t size = request.size_hint();
    tell_home(size, &shard::subscribe, std::move(request));
  }

  void on_read(sluice::context& /*ctx*/, mqtt::unsubscribe request) override {
    const std::size_t size = request.size_hint();
    tell_home(size, &shard::unsubscribe, std::move(request));
  }

  /// Only the steps of QoS 2 are left.
  void on_read(sluice::context& ctx, sluice::any_message /*step*/) override {
    refuse(ctx, mqtt::reason::protocol_error);
  }

  // A close can take long, and the will should not wait for it.

  void on_event(sluice::context& /*ctx*/, const mqtt::disconnect& farewell) override { leave(farewell); }
  void on_input_closed(sluice::context& /*ctx*/) override { leave(); }
  void on_inactive(sluice::context& /*ctx*/) override { leave(); }

  void on_error(sluice::context& ctx, const sluice::error& failure) override {
    leave();
    ctx.pass_error(failure);
  }

 private:
  void tell_home(std::size_t size, auto method, auto argument) {
    shards_.tell(home_.value(), client_, size,
                 [method, client = client_, argument = std::move(argument)](shard& home) {
                   (home.*method)(client, argument);
                 });
  }

  void refuse(sluice::context& ctx, mqtt::reason why) {
    leave();
    ctx.write(mqtt::disconnect{.reason = why});
  }

  void leave(std::optional<mqtt::disconnect> farewell = {}) {
    if (home_ && !std::exchange(has_left_, true)) tell_home(0, &shard::leave, std::move(farewell));
  }

  shard::all shards_;
  sluice::channel client_;
  mqtt::version version_ = mqtt::version::v5;
  std::optional<std::size_t> home_;
  bool has_left_ = false;
};

/// The handlers of a new broker's connections.
inline sluice::pipeline_builder serve(sluice::loop_group& loops, const limits& bounds = {}) {
  const shard::all shards(loops, [bounds](const shard::all& all) { return shard(all, bounds); });
  return [shards, bounds](sluice::pipeline& p) {
    p.add(mqtt::server_codec({.max_packet = bounds.packet})).add(connection(shards));
  };
}

}  // namespace broker
