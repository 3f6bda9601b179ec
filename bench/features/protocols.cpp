#include <sluice/mqtt/codec.hpp>
#include <sluice/proxy_protocol/receiver.hpp>
#include <sluice/redis/decoders.hpp>
#include <sluice/socks/server_codec.hpp>

#include "features/jobs.hpp"

namespace bench {
namespace {

struct source_port_counter final : sluice::handler {
  explicit source_port_counter(pass& counted) : run(counted) {}

  void on_active(sluice::context& ctx) override { run.count(ctx.channel().remote_address().port()); }

  pass& run;
};

struct socks_granter final : sluice::reader<sluice::socks::greeting, sluice::socks::request> {
  explicit socks_granter(pass& counted) : run(counted) {}

  void on_read(sluice::context& ctx, sluice::socks::greeting /*offer*/) override {
    ctx.write(sluice::socks::method_choice{sluice::socks::method::no_authentication});
  }
  void on_read(sluice::context& ctx, sluice::socks::request asked) override {
    run.count(asked.destination.port());
    ctx.write(sluice::socks::reply());
  }

  pass& run;
};

struct mqtt_acknowledger final : sluice::reader<sluice::mqtt::publish&&, sluice::mqtt::connect> {
  explicit mqtt_acknowledger(pass& counted) : run(counted) {}

  void on_read(sluice::context& ctx, sluice::mqtt::connect /*request*/) override {
    ctx.write(sluice::mqtt::connack{});
  }
  void on_read(sluice::context& ctx, sluice::mqtt::publish&& message) override {
    run.count(message.payload.size());
    ctx.write(sluice::mqtt::puback{.id = message.id});
  }

  pass& run;
};

/// The sizes of its strings and the values of its integers.
std::size_t sum_of(const sluice::redis::value& reply) {
  if (reply.is_text()) return reply.text().size();
  if (!reply.is_aggregate()) return static_cast<std::size_t>(reply.integer());
  std::size_t sum = 0;
  for (const sluice::redis::value& each : reply.elements()) sum += sum_of(each);
  return sum;
}

}  // namespace

void jobs::proxy_protocol(pass& run) {
  run.feed_apart([&](sluice::pipeline& p) {
    p.add(sluice::proxy_protocol::receiver({.insecure_trust_anybody = true})).add(source_port_counter(run));
  });
}

void jobs::socks(pass& run) {
  run.feed_apart([&](sluice::pipeline& p) { p.add(sluice::socks::server_codec()).add(socks_granter(run)); });
}

void jobs::redis(pass& run) {
  run.feed([&](sluice::pipeline& p) {
    p.add(sluice::redis::value_decoder());
    p.add([&run](sluice::context& /*ctx*/, sluice::redis::value reply) { run.count(sum_of(reply)); });
  });
}

void jobs::mqtt(pass& run) {
  run.feed([&](sluice::pipeline& p) { p.add(sluice::mqtt::server_codec()).add(mqtt_acknowledger(run)); });
}

}  // namespace bench
