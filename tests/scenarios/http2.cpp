// Our client against our server over HTTP/2, with small windows and limits, readers that pause, callers that
// lose interest, routes that reset their streams, connections that go away, and a server that shuts down.

#include <sluice/http2.hpp>

#include <map>

#include "scenarios/scenario.hpp"

namespace sluice::test {
namespace {

using http2::reset_code;

/// Its every part says whose it is, and where it belongs.
std::string filler_for(const std::string& id, std::size_t size) {
  std::string text;
  while (text.size() < size) text += id + ':' + std::to_string(text.size()) + std::string(size / 100, ' ');
  return text;
}

http2::options draw_multiplexing(simulation& sim, bool is_bulky) {
  http2::options drawn{.max_streams = one_of<std::size_t>(sim, {1, 2, 128})};
  drawn.initial_window = is_bulky ? 70'000 : one_of<std::size_t>(sim, {100, 1000, 70'000});
  drawn.max_window = drawn.initial_window * one_of<std::size_t>(sim, {1, 50});
  return drawn;
}

/// What the server has done with one request.
struct treatment {
  int arrivals = 0;
  int refusals = 0;
  bool was_reset = false;
};

/// Answers each request with its name and its body, unless it resets it.
class moody_site {
 public:
  explicit moody_site(simulation& sim) : sim_(sim) {
    routes.any("/:id", [this](http::exchange& client) { return answer(client); });
    routes.get("/:id/now", [this](const http::request& asked) {
      const std::string id = asked.parameter("id");
      ++treated[id].arrivals;
      return http::response::text(id + filler_for(id, std::stoul(std::string(asked.query()))));
    });
  }

  http::router routes;
  std::map<std::string, treatment> treated;
  bool is_shutting_down = false;

 private:
  task<> answer(http::exchange& client) {
    const std::string id = client.request().parameter("id");
    if (sim_.chance(0.1)) {
      ++treated[id].refusals;
      client.channel().fail(http2::reset_error(reset_code::refused_stream));
      co_return;
    }
    ++treated[id].arrivals;
    if (sim_.chance(0.1)) http2::go_away(client.channel());
    co_await sleep_for(sim_.random_duration(1s));
    client.start({});
    co_await client.write(id);
    const bool is_slow = sim_.chance(0.3);
    const bool resets = sim_.chance(0.1);
    while (std::optional<bytes> piece = co_await client.read()) {
      co_await client.write(std::move(*piece));
      if (is_slow && sim_.chance(0.05)) co_await sleep_for(sim_.random_duration(1s));
      if (resets && sim_.chance(0.2)) break;
    }
    if (resets) {
      treated[id].was_reset = true;
      sim_.chance(0.5) ? client.channel().abort()
                       : client.channel().fail(http2::reset_error(reset_code::no_error));
    } else {
      client.finish(client.request().trailers);
    }
  }

  simulation& sim_;
};

class stream_user {
 public:
  stream_user(simulation& sim, moody_site& site, http::client web, std::string id)
      : sim_(sim), site_(site), web_(std::move(web)), id_(std::move(id)) {}

  void make_request(bool is_bulky) {
    const std::string method = one_of<const char*>(sim_, {"GET", "PUT", "POST", "POST"});
    const std::size_t size = sim_.random_size(3000) + (is_bulky && sim_.chance(0.3) ? 400'000 : 0);
    const bool is_answered_at_once = method == "GET" && sim_.chance(0.5);
    const std::string text = method == "GET" && !is_answered_at_once ? "" : filler_for(id_, size);
    is_written_ = method != "GET" && sim_.chance(0.3);
    http::client_request asked(
        method, "http://10.0.0.1/" + id_ + (is_answered_at_once ? "/now?" + std::to_string(size) : ""));
    if (sim_.chance(0.1)) asked.headers.add("Expect", "100-continue");
    if (!is_written_ && !is_answered_at_once) asked.body = text;
    try {
      const std::optional<std::string> got =
          is_written_ ? write(std::move(asked), text) : read(web_.open(std::move(asked)));
      sim_.check(!got || *got == id_ + text, "a response is whole, and the caller's own");
    } catch (const error& failure) {
      if (!is_excused(failure))
        sim_.fail("request " + id_ + " has failed with no fault: " + failure.message());
    }
    sim_.check(site_.treated[id_].arrivals <= 1 || (method != "POST" && sim_.was_harmed()),
               "a request is served twice only if it is idempotent, and its connection was lost");
  }

 private:
  bool is_excused(const error& failure) const {
    const treatment& had = site_.treated[id_];
    if (sim_.was_harmed() || had.was_reset) return true;
    if (had.arrivals != 0) return false;
    if (site_.is_shutting_down) return true;
    return http2::reset_code_of(failure) == reset_code::refused_stream && (is_written_ || had.refusals > 2);
  }

  // These give nothing if the caller has lost interest.

  std::optional<std::string> write(http::client_request asked, std::string_view text) {
    http::client_exchange both = web_.start(std::move(asked));
    const testing::simulated_thread writer = sim_.start_thread("writer", [&] {
      while (!text.empty()) {
        const std::string_view piece = text.substr(0, 1 + sim_.random_size(text.size()));
        text.remove_prefix(piece.size());
        if (!both.body.write(piece).wait()) return;
      }
      both.body.finish({{"last", id_}});
    });
    return read(both.response);
  }

  std::optional<std::string> read(const future<http::response_stream>& opened) {
    if (sim_.chance(0.1) && !opened.wait_for(sim_.random_duration(2s)) && opened.cancel())
      return std::nullopt;
    http::response_stream stream = opened.get();
    if (sim_.chance(0.3)) sim_.sleep_for(sim_.random_duration(5s));
    const bool is_fickle = sim_.chance(0.1);
    std::string body;
    while (const std::optional<bytes> piece = stream.read().get()) {
      body += piece->view();
      if (is_fickle && sim_.chance(0.3)) return std::nullopt;
    }
    if (stream.head().status != 200 && sim_.was_harmed()) return std::nullopt;
    sim_.check(!is_written_ || stream.trailers().find("last") == id_, "the trailers come back");
    return body;
  }

  simulation& sim_;
  moody_site& site_;
  http::client web_;
  std::string id_;
  bool is_written_ = false;
};

void http2_requests(simulation& sim) {
  // Only a body of some hundred kilobytes makes the client pause, and that would take long in tiny pieces.
  const bool is_bulky = sim.chance(0.02);
  if (is_bulky) sim.set_faults({.split_reads = false, .short_writes = false, .small_buffers = false});
  moody_site site(sim);
  loop_group servers;
  const http2::options for_server = draw_multiplexing(sim, is_bulky);
  const http::server_options patient{.head_timeout = 1h, .idle_timeout = 1h, .stall_timeout = 1h};
  server_bootstrap(servers)
      .pipeline(http2::serve(site.routes, patient, for_server))
      .bind("10.0.0.1:80")
      .get();

  loop_group clients;
  http2::connection_options connections{.multiplexing = draw_multiplexing(sim, is_bulky),
                                        .prior_knowledge = true};
  connections.multiplexing.ping_timeout = 5min;
  connections.connections.pool = {.max_connections = sim.random(1, 3), .acquire_timeout = 3h};
  connections.connections.pool.idle_timeout = one_of<duration>(sim, {100ms, 60s});
  connections.connections.pool.max_age = one_of<duration>(sim, {0s, 0s, 500ms});
  const http::client web =
      http2::make_client(clients, {.head_timeout = 20min, .stall_timeout = 20min}, connections);

  std::vector<testing::simulated_thread> users;
  for (std::size_t user = sim.random(1, 4); user > 0; --user) {
    users.push_back(sim.start_thread("user", [&, user] {
      for (int count = 0; count < 3; ++count) {
        stream_user(sim, site, web, std::to_string(user) + '-' + std::to_string(count))
            .make_request(is_bulky);
        if (sim.chance(0.3)) sim.sleep_for(sim.random_duration(2s));
      }
    }));
  }
  if (sim.chance(0.3)) {
    sim.sleep_for(sim.random_duration(5s));
    site.is_shutting_down = true;
    servers.shutdown(2h).get();
  }
}

const scenario http2_clients("http2_requests", 1, http2_requests);

}  // namespace
}  // namespace sluice::test
