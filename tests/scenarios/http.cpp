// Clients pipeline requests for every form of route, perhaps during a shutdown. Whatever answers come must be
// in order and right, and a body that is cut must never look whole.

#include <deque>
#include <sstream>

#include <sluice/http/serve.hpp>
#include <sluice/http/status.hpp>

#include "http/answers.hpp"
#include "scenarios/scenario.hpp"

namespace sluice::test::http_scenario {
namespace {

using http::request;
using http::response;

/// The path's `size` times its `letter`.
std::string asked_text(const request& asked) {
  return std::string().append(std::stoul(asked.parameter("size")), asked.parameter("letter").at(0));
}

response whole_answer(const request& asked) { return {200, "", asked_text(asked) + asked.body.to_string()}; }

void add_whole_routes(http::router& routes, simulation& sim, worker_group& workers) {
  routes.any("/now/:letter/:size", whole_answer);
  routes.any("/refuse/:letter/:size",
             [](http::exchange asked) { asked.fail(http::status_error(403, "no")); });
  routes.any("/sleep/:letter/:size", [&sim](const request& asked) -> task<response> {
    co_await sleep_for(sim.random_duration(200ms));
    co_return whole_answer(asked);
  });
  routes.any("/worker/:letter/:size", [&workers](request asked) {
    return workers.submit([asked = std::move(asked)] { return whole_answer(asked); });
  });
  routes.any("/source/:letter/:size", [&sim](const request& asked) {
    return response(200, "", source([&sim, rest = whole_answer(asked).body](std::size_t /*most*/) mutable {
                      return rest.take(std::min(rest.size(), 1 + sim.random_size(rest.size())));
                    }));
  });
}

void add_streaming_routes(http::router& routes, simulation& sim, worker_group& workers) {
  const auto stream = [&sim](http::exchange& asked) -> task<> {
    asked.start({});
    co_await asked.write(asked_text(asked.request()));
    while (std::optional<bytes> piece = co_await asked.read()) {
      if (sim.chance(0.05)) co_await sleep_for(sim.random_duration(20ms));
      co_await asked.write(std::move(*piece));
    }
  };
  routes.any("/stream/:letter/:size", stream);
  routes.any("/break/:letter/:size", [stream](http::exchange& asked) -> task<> {
    co_await stream(asked);
    throw http::status_error(403, "no");
  });
  routes.any("/afar/:letter/:size", [&workers, stream](http::exchange moved) {
    spawn(workers, [stream, asked = std::move(moved)]() mutable -> task<> {
      try {
        co_await stream(asked);
        asked.finish();
      } catch (const error& cause) {
        asked.fail(cause);
      }
    });
  });
}

struct http_client {
  std::string requests;
  std::vector<std::string> expected;
  bool has_broken_route = false;
  bool half_closes = false;

  channel connection;
  std::string received;
  bool saw_fin = false;
};

std::string framed(simulation& sim, std::string_view body) {
  if (sim.chance(0.5))
    return "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + std::string(body);
  std::ostringstream text;
  text << "Transfer-Encoding: chunked\r\n\r\n" << std::hex;
  while (!body.empty()) {
    const std::string_view chunk = body.substr(0, 1 + sim.random_size(body.size()));
    text << chunk.size() << "\r\n" << chunk << "\r\n";
    body.remove_prefix(chunk.size());
  }
  return text.str() + "0\r\n\r\n";
}

void add_request(simulation& sim, http_client& one, std::size_t largest, bool is_last) {
  const std::string route =
      sim.chance(0.02) ? "break"
                       : one_of(sim, {"now", "refuse", "sleep", "worker", "source", "stream", "afar"});
  const auto letter = static_cast<char>('a' + one.expected.size() % 26);
  const std::size_t size = 1 + sim.random_size(largest);
  const bool posts = sim.chance(0.3);
  std::string body;
  for (const std::size_t length = posts ? sim.random_size(largest) : 0; body.size() < length;) {
    body += std::to_string(body.size());
  }
  one.requests += (posts ? "POST /" : "GET /") + route + "/" + letter + "/" + std::to_string(size) +
                  " HTTP/1.1\r\nHost: a\r\n";
  if (is_last && !one.half_closes) one.requests += "Connection: close\r\n";
  one.requests += posts ? framed(sim, body) : "\r\n";
  one.has_broken_route |= route == "break";
  one.expected.push_back(route == "refuse" || route == "break" ? "403 no\n"
                                                               : "200 " + std::string(size, letter) + body);
}

class answer_gatherer final : public reader<bytes> {
 public:
  answer_gatherer(simulation& sim, http_client& one) : sim_(&sim), client_(&one) {}

  void on_active(context& ctx) override {
    client_->connection = ctx.channel();
    ctx.write(client_->requests);
    if (client_->half_closes) ctx.shutdown_output();
  }
  void on_read(context& ctx, bytes input) override {
    client_->received += input.view();
    if (sim_->chance(0.02)) ctx.schedule(sim_->random_duration(100ms), [pause = ctx.pause_reading()] {});
  }
  void on_input_closed(context& /*ctx*/) override { client_->saw_fin = true; }
  void on_error(context& ctx, const error& /*failure*/) override { ctx.abort(); }

 private:
  simulation* sim_;
  http_client* client_;
};

void judge(simulation& sim, const http_client& one, bool was_shut_down) {
  const bool was_harmed = sim.was_harmed(one.connection);
  const std::vector<std::string> answers = answers_in(one.received);
  for (std::size_t at = 0; at < answers.size(); ++at) {
    if (answers[at].ends_with("...")) {
      sim.check(was_harmed || !one.saw_fin, "an answer that is cut ends with a reset");
    } else if (!was_harmed || !answers[at].starts_with("400")) {
      sim.check(at < one.expected.size() && answers[at] == one.expected[at],
                "answer " + std::to_string(at) + " is its request's, but is " + answers[at].substr(0, 60));
    }
  }
  if (was_harmed || was_shut_down || one.has_broken_route) return;
  sim.check(answers == one.expected && one.saw_fin, "every request is answered, and then comes FIN");
}

void pipelined_http(simulation& sim) {
  std::deque<http_client> clients(sim.random(1, 2));
  const std::size_t largest = sim.random_size(3000);
  for (http_client& one : clients) {
    one.half_closes = sim.chance(0.5);
    const bool ends_malformed = sim.chance(0.2);
    for (std::size_t left = 1 + sim.random_size(12); left != 0; --left) {
      add_request(sim, one, largest, left == 1 && !ends_malformed);
    }
    if (!ends_malformed) continue;
    one.requests += "POST /now/a/1 HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nab";
    one.expected.emplace_back("400 a chunk is not as long as it says\n");
  }
  const bool shuts_down = sim.chance(0.2);
  const auto token = std::make_shared<int>();
  {
    worker_group workers(sim.random(1, 2));
    loop_group server_loops(1);
    loop_group client_loops(1);
    http::router routes;
    add_whole_routes(routes, sim, workers);
    add_streaming_routes(routes, sim, workers);
    routes.after([token](const http::request_head& /*asked*/, http::response_head& /*answer*/) {});

    // The network may be slower than any timeout, and a hang is to show as one.
    const http::server_options options{.max_pipelined = one_of(sim, {1U, 3U, 128U}),
                                       .head_timeout = 10h,
                                       .idle_timeout = 10h,
                                       .stall_timeout = 10h};
    const auto build = [&workers, routes, options, offloads = sim.chance(0.4)](pipeline& p) {
      p.add(http::server_codec(options));
      offloads ? p.add(offload(workers, routes.handler())) : p.add(routes.handler());
    };
    const std::size_t high_water_mark = sim.random_size(8 * largest);
    const address bound =
        server_bootstrap(server_loops)
            .options({.high_water_mark = high_water_mark, .low_water_mark = high_water_mark / 2})
            .pipeline(build)
            .bind("10.0.0.1:0")
            .get()
            .local_address();
    for (http_client& one : clients) {
      (void)client_bootstrap(client_loops)
          .pipeline([&](pipeline& p) { p.add(answer_gatherer(sim, one)); })
          .connect(bound)
          .wait();
    }
    if (shuts_down) {
      sim.sleep_for(sim.random_duration(1s));
      server_loops.shutdown(10min);
    }
    for (const http_client& one : clients) {
      const auto is_over = [&] { return !one.connection || one.connection.state() == channel_state::closed; };
      if (!sim.run_until(is_over, 20min)) sim.check(sim.was_harmed(one.connection), "a connection ends");
    }
  }
  sim.check(token.use_count() == 1, "the routes are let go");
  for (const http_client& one : clients) {
    if (one.connection) judge(sim, one, shuts_down);
  }
}

const scenario registered("http", 2, pipelined_http);

}  // namespace
}  // namespace sluice::test::http_scenario
