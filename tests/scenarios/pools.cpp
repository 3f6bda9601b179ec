// Threads, callbacks and coroutines use a pool of connections to names, and give up in every way, beside a
// reconnector and perhaps during a shutdown. Afterwards no slot, connection or key may be left over.

#include <map>

#include <sluice/bootstrap/pool.hpp>
#include <sluice/bootstrap/reconnector.hpp>
#include <sluice/transport/fixed_resolver.hpp>

#include "budgets/heap_counter.hpp"
#include "scenarios/scenario.hpp"

namespace sluice::test::pools_scenario {
namespace {

using lines = caller<std::string, std::string>;

constexpr std::array<const char*, 3> keys{"one.test:80", "many.test:80", "10.0.0.1:80"};

void add_codecs(pipeline& handlers) { handlers.add(line_codec()).add(string_decoder()); }

/// What a coroutine throws just as it is cancelled would be logged as an error.
task<result<std::string>> caught(task<std::string> work) {
  try {
    co_return co_await work;
  } catch (const error& failure) {
    co_return std::unexpected(failure);
  }
}

/// Answers late, or fails as a network does.
class moody_resolver final : public resolver {
 public:
  moody_resolver(simulation& sim, const bool& is_calm) : sim_(sim), is_calm_(is_calm) {}

  future<addresses> find(const endpoint& host, address::family family, event_loop& loop) override {
    if (!is_calm_ && sim_.chance(0.05)) throw error(std::errc::timed_out, "look up");
    promise<addresses> done;
    done.mark_as_operation();
    future<addresses> answer = done.get_future();
    loop.schedule(sim_.random_duration(400ms),
                  [done = std::move(done), found = table_.find(host, family, loop).get()]() mutable {
                    done.set_value(found);
                  });
    return answer;
  }

 private:
  simulation& sim_;
  const bool& is_calm_;
  // Nobody listens on fd00::9 or 10.0.0.9, and 10.0.0.8 is cut off.
  fixed_resolver table_{
      {{"one.test", {"fd00::1"}}, {"many.test", {"fd00::9", "fd00::1", "10.0.0.8", "10.0.0.9", "10.0.0.1"}}}};
};

class trial {
 public:
  explicit trial(simulation& sim) : sim_(sim), futures_(sim) {
    sim.partition("127.0.0.1", "10.0.0.8");
    for (const char* where : {"10.0.0.1:80", "[fd00::1]:80"}) {
      server_bootstrap(server_loops_).pipeline([this](pipeline& p) { serve(p); }).bind(where).get();
    }
  }

  void run() {
    const reconnector link(
        client_bootstrap(bootstrap_).extend_pipeline([this](pipeline& p) { count("link", p, 1); }),
        "many.test:80", {.first_delay = 1ms + sim_.random_duration(1s)});
    std::vector<testing::simulated_thread> users;
    for (std::uint64_t left = sim_.random(1, 4); left != 0; --left) {
      users.push_back(sim_.start_thread("user " + std::to_string(left), [&] { use(link); }));
    }
    const bool shuts_down = sim_.chance(0.2);
    if (shuts_down) {
      sim_.sleep_for(sim_.random_duration(5s));
      futures_.watch("a shutdown", loops_.shutdown());
    }
    users.clear();
    if (!shuts_down) recover(link);
    if (!shuts_down && sim_.chance(0.05)) use_keys_once();
    futures_.watch("a stop", shuts_down ? link.stopped() : link.stop()).get();

    sim_.sleep_for(options_.idle_timeout + 200s);
    for (const auto& [key, made] : made_) {
      sim_.check(std::ranges::none_of(made, &channel::is_open),
                 "the connections of " + key.first + " are closed");
    }
  }

 private:
  void serve(pipeline& handlers) {
    add_codecs(handlers);
    if (!is_calm_ && sim_.chance(0.05)) return handlers.channel().close();
    handlers.add([this](context& ctx, std::string line) {
      ctx.schedule(is_calm_ ? duration() : sim_.random_duration(2s), [this, &ctx, line] {
        if (!ctx.channel().is_open()) return;
        ctx.write(line);
        if (!is_calm_ && sim_.chance(0.1)) ctx.close();
      });
    });
  }

  void count(const std::string& key, pipeline& handlers, std::size_t most) {
    std::vector<channel>& made = made_[{key, options_.per_loop ? handlers.channel().loop().index() : 0}];
    std::erase_if(made, std::not_fn(&channel::is_open));
    made.push_back(handlers.channel());
    sim_.check(made.size() <= most, key + " keeps to its bound");
  }

  pool_hooks<lines> hooks() {
    const auto ping = [](const channel& /*connection*/, lines& session) {
      return session.call("ping").then([](const std::string& /*reply*/) {});
    };
    pool_hooks<lines> chosen{.make_session = [this](pipeline& handlers, const std::string& key) {
      count(key, handlers, options_.max_connections);
      lines session;
      handlers.add(session.handler());
      return session;
    }};
    if (sim_.chance(0.5)) chosen.check = ping;
    if (sim_.chance(0.3)) chosen.prepare = ping;
    return chosen;
  }

  /// The server answers out of order, so a connection that is reused in mid-exchange mixes replies up.
  future<std::string> begin_exchange(const std::string& key, const std::string& line) {
    switch (sim_.random(0, 2)) {
      case 0: return connections_.call(key, line);
      case 1:
        return spawn(loops_, caught(within(sim_.random_duration(60s), exchange(key, line))))
            .then(completed_future<std::string>);
      default:
        return loops_.submit([=, this] { return connections_.call(key, line); })
            .then([](future<std::string> reply) { return reply; });
    }
  }

  task<std::string> exchange(std::string key, std::string line) {
    lease<lines> leased = co_await connections_.acquire(key);
    if (sim_.chance(0.5)) co_return co_await leased.call(line);
    const std::string reply = co_await leased.session().call(line);
    leased.release();
    co_return reply;
  }

  template <class T>
  future<T> perhaps_given_up(const future<T>& pending) {
    futures_.watch("an operation", pending);
    if (sim_.chance(0.3) && !pending.wait_for(sim_.random_duration(1s))) pending.cancel();
    if (sim_.chance(0.7) || loops_.shutting_down().is_done()) return pending;
    return with_timeout(pending, sim_.random_duration(1s), server_loops_);
  }

  void use(const reconnector& link) {
    for (std::size_t left = 1 + sim_.random_size(12); left != 0; --left) {
      sim_.sleep_for(sim_.random_duration(3s));
      const std::string key = keys.at(sim_.random(0, keys.size() - 1));
      const std::string line = std::to_string(++last_line_);
      if (sim_.chance(0.1)) {
        if (const auto now = link.connected(); now.is_done() && now.wait()) now.get().abort();
      } else if (sim_.chance(0.1)) {
        const auto direct =
            client_bootstrap(bootstrap_).extend_pipeline([this](pipeline& p) { count("direct", p, 100); });
        if (const result<channel> made = perhaps_given_up(direct.connect(key)).wait()) made->close();
      } else if (sim_.chance(0.2)) {
        const future<lease<lines>> leased = perhaps_given_up(connections_.acquire(key));
        if (leased.wait()) sim_.sleep_for(sim_.random_duration(2s));
      } else if (const result<std::string> reply = perhaps_given_up(begin_exchange(key, line)).wait()) {
        sim_.check(*reply == line, "the reply to " + line + " is not " + *reply);
      }
    }
  }

  /// Once the network is calm, every slot can be had and works, and the link stands.
  void recover(const reconnector& link) {
    is_calm_ = true;
    sim_.set_faults(testing::faults::none());
    sim_.sleep_for(400s);
    sim_.check(link.connected().wait_for(0s), "the reconnector is connected");
    for (const char* key : keys) {
      std::vector<lease<lines>> all;
      while (all.size() < options_.max_connections) all.push_back(connections_.acquire(key).get());
      for (lease<lines>& each : all) sim_.check(each.call("calm").get() == "calm", "a connection works");
    }
  }

  /// The keys are long, so that what a pool kept of them would stand out.
  void use_keys_once() {
    constexpr std::size_t padding = 64 << 10;
    const keyed_pool<> once(bootstrap_, {.idle_timeout = 1s});
    const std::int64_t before = heap_use_of_this_thread().bytes;
    for (std::size_t index = 0; index < 20; ++index) {
      once.acquire((index % 2 == 0 ? "10.0.0.1:80" : "10.0.0.9:80") + std::string(padding + index, ' '))
          .wait();
    }
    sim_.sleep_for(20s);
    sim_.check(std::cmp_less(heap_use_of_this_thread().bytes - before, 8 * padding),
               "unused keys cost nothing");
  }

  simulation& sim_;
  future_tally futures_;
  bool is_calm_ = false;
  unsigned last_line_ = 0;
  std::map<std::pair<std::string, std::size_t>, std::vector<channel>> made_;
  const pool_options options_{.max_connections = sim_.random(1, 3),
                              .max_waiters = sim_.random_size(4),
                              .acquire_timeout = 5s + sim_.random_duration(60s),
                              .idle_timeout = sim_.random_duration(60s),
                              .max_age = sim_.chance(0.3) ? sim_.random_duration(10s) : duration(),
                              .check_after = sim_.random_duration(2s),
                              .check_timeout = 1us + sim_.random_duration(5s),
                              .per_loop = sim_.chance(0.5)};
  loop_group server_loops_{1};
  loop_group loops_;
  const client_bootstrap bootstrap_ = client_bootstrap(loops_)
                                          .pipeline(add_codecs)
                                          .attempt_delay(sim_.random_duration(250ms))
                                          .resolver(std::make_shared<moody_resolver>(sim_, is_calm_));
  const keyed_pool<lines> connections_{bootstrap_, options_, hooks()};
};

const scenario registered("pools", 1, [](simulation& sim) { trial(sim).run(); });

}  // namespace
}  // namespace sluice::test::pools_scenario
