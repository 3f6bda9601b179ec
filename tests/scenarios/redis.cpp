// Threads that share a Redis client, against a server that streams, pushes, refuses and dawdles.

#include <sluice/redis.hpp>

#include "scenarios/middle_handlers.hpp"

namespace sluice::test::redis_scenario {
namespace {

using redis::command;
using redis::value;
using redis::version;

constexpr channel_options narrow_redis_queue{.high_water_mark = 1024, .low_water_mark = 512};

/// Each reply repeats its command's argument, so a call can tell that it got its own.
class redis_mirror final : public redis::server_session {
 public:
  explicit redis_mirror(simulation& sim) : server_session({"mirror", "1"}), sim_(&sim) {}

  void on_read(context& ctx, command&& asked) override {
    dawdle(*sim_);
    if (asked.is("HELLO")) return hello(ctx, asked);
    if (asked.is("SUBSCRIBE")) {
      for (const std::string_view topic : asked.arguments()) {
        ctx.write(value::push({"subscribe", topic, asked.size() - 1}));
        is_subscribed_ = true;
        publish_sometimes(ctx);
      }
    } else if (asked.is("FAIL")) {
      ctx.write(value::error(asked[1]));
    } else {
      sim_->chance(0.3) ? stream(ctx, asked.share(1)) : ctx.write(value(asked.share(1)));
    }
    publish_sometimes(ctx);
  }

 private:
  void stream(context& ctx, bytes rest) {
    ctx.write(redis::begin_stream{redis::value_kind::bulk_string});
    while (!rest.empty()) {
      ctx.write(value(rest.take(sim_->random(0, rest.size()))));
      publish_sometimes(ctx);
    }
    ctx.write(redis::end_stream());
  }

  void publish_sometimes(context& ctx) {
    if (is_subscribed_ && sim_->chance(0.3))
      ctx.write(value::push({"message", "news", std::to_string(published_++)}));
  }

  simulation* sim_;
  int published_ = 0;
  bool is_subscribed_ = false;
};

struct redis_call {
  future<value> reply;
  result<value> expected;
  bool is_hasty;
};

redis_call call_somehow(simulation& sim, const redis::client& server, std::string text) {
  const bool is_hasty = sim.chance(0.2);
  const duration timeout = is_hasty ? sim.random_duration(200ms) : duration(30min);
  switch (sim.random(0, 5)) {
    case 0: return {server.call({"SUBSCRIBE", "news", text}, timeout), value(2), is_hasty};
    case 1:
      return {server.call({"FAIL", text}, timeout), std::unexpected(error(errc::error_reply, "", text)),
              is_hasty};
    case 2:
      return {server.call(redis::batch{{"ECHO", text}, {"SUBSCRIBE", "news"}, {"FAIL", text}}, timeout),
              value::array({text, 1, value::error(text)}), is_hasty};
    default:
      text.append(sim.random_size(3000), '\n');
      return {server.call({"ECHO", text}, timeout), value(text), is_hasty};
  }
}

void make_redis_calls(simulation& sim, const redis::client& server, const std::string& name) {
  std::vector<redis_call> calls;
  for (std::uint64_t left = sim.random(1, 10); left != 0; --left) {
    calls.push_back(call_somehow(sim, server, name + std::to_string(left)));
    if (sim.chance(0.3)) sim.sleep_for(sim.random_duration(100ms));
    if (calls.back().is_hasty && sim.chance(0.5)) calls.back().reply.cancel();
  }
  for (const redis_call& each : calls) {
    const result<value>& got = each.reply.wait();
    if (got) {
      sim.check(each.expected && *got == *each.expected, "a call gets its own reply");
    } else if (got.error() == errc::error_reply) {
      sim.check(!each.expected && got.error().message() == each.expected.error().message(),
                "a call gets its own error");
    } else {
      const bool gave_up =
          got.error() == std::errc::timed_out || got.error() == std::errc::operation_canceled;
      sim.check((each.is_hasty && gave_up) || sim.was_harmed(), "only a fault keeps a reply from coming");
    }
  }
}

void redis_calls(simulation& sim) {
  const redis::server_options for_server{.pace_above = one_of<std::size_t>(sim, {0, 2000, 1 << 20}),
                                         .pace_timeout = one_of<duration>(sim, {10ms, 1s})};
  int heard = 0;
  worker_group workers(1);
  loop_group loops;
  server_bootstrap(loops)
      .options(narrow_redis_queue)
      .pipeline([&](pipeline& p) {
        if (sim.chance(0.2)) p.add(batcher(sim));
        p.add(redis::server_codec(for_server));
        sim.chance(0.4) ? p.add(offload(workers, redis_mirror(sim))) : p.add(redis_mirror(sim));
      })
      .bind("10.0.0.1:6379")
      .get();

  const auto listen = [&](pipeline& p) {
    p.add([&](context& /*ctx*/, redis::push news) {
      sim.check(news.payload() == std::to_string(heard++), "messages come once each, and in order");
    });
  };
  const result<redis::client> server =
      redis::connect(client_bootstrap(loops).options(narrow_redis_queue), "10.0.0.1:6379", listen,
                     {.version = one_of(sim, {version::resp2, version::resp3})})
          .wait();
  if (!server) return (void)sim.check(sim.was_harmed(), "only a fault keeps a client from connecting");

  testing::simulated_thread other = sim.start_thread("caller", [&] { make_redis_calls(sim, *server, "b"); });
  make_redis_calls(sim, *server, "a");
  other.join();
  server->close();
}

const scenario redis_scenario("redis_calls", 1, redis_calls);

}  // namespace
}  // namespace sluice::test::redis_scenario
