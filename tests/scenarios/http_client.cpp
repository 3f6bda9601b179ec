// An HTTP client against the router, with callers that lose interest and a server that drops idle
// connections.

#include <map>

#include <sluice/compression/compressor.hpp>
#include <sluice/http.hpp>

#include "scenarios/scenario.hpp"

namespace sluice::test::http_client_scenario {
namespace {

/// It says whose it is in every few bytes.
std::string text_for(const std::string& id, std::size_t size) {
  std::string text;
  while (text.size() < size) text += id + ':' + std::to_string(text.size()) + ' ';
  return text;
}

struct web_site {
  explicit web_site(simulation& sim) {
    routes.any("/moved/:id", [](const http::request& asked) {
      return http::response::redirect("/whole/" + asked.parameter("id"), 307);
    });
    routes.any("/whole/:id", [this, &sim](const http::request& asked) -> task<http::response> {
      note(asked);
      co_await sleep_for(sim.random_duration(2s));
      const std::string text = asked.parameter("id") + asked.body.to_string();
      if (!sim.chance(0.1)) co_return http::response::text(text);
      chain packed;
      compression::compressor packer(compression::format::gzip);
      packer.compress(text, packed);
      packer.finish(packed);
      co_return http::response(200, "text/plain", packed.flatten()).with("Content-Encoding", "gzip");
    });
    routes.any("/echo/:id", [this](http::exchange& client) -> task<> {
      note(client.request());
      std::optional<bytes> piece = co_await client.read();
      client.start({});
      co_await client.write(client.request().parameter("id"));
      for (; piece; piece = co_await client.read()) co_await client.write(std::move(*piece));
    });
  }

  void note(const http::request& asked) {
    if (asked.method() == "POST") ++posts[asked.parameter("id")];
  }

  http::router routes;
  std::map<std::string, int> posts;
};

class web_user {
 public:
  web_user(simulation& sim, http::client web, std::string id)
      : sim_(sim), web_(std::move(web)), id_(std::move(id)) {}

  void make_request() {
    const std::string method = one_of<const char*>(sim_, {"GET", "PUT", "POST"});
    const std::string text = method == "GET" ? "" : text_for(id_, sim_.random_size(40'000));
    const bool is_written = method != "GET" && sim_.chance(0.3);
    const std::string path = sim_.chance(0.5) ? "/echo/" : "/whole/";
    http::client_request asked(
        method, "http://10.0.0.1" + (!is_written && sim_.chance(0.2) ? "/moved/" : path) + id_);
    if (sim_.chance(0.2)) asked.headers.add("Expect", "100-continue");
    if (!is_written) asked.body = text;
    try {
      const std::optional<std::string> got =
          is_written ? write(std::move(asked), text) : send(std::move(asked));
      sim_.check(!got || *got == id_ + text, "a response is whole, and the caller's own");
    } catch (const error& failure) {
      // Only the server's idle timeout can end a request that cannot be sent again.
      const bool was_stale = (method == "POST" || is_written) &&
                             (failure == std::errc::connection_reset || failure == std::errc::broken_pipe);
      if (!was_stale && !sim_.was_harmed()) sim_.fail("with no fault: " + failure.message());
    }
  }

 private:
  // These give nothing if the caller has lost interest, or the server has seen a fault.

  std::optional<std::string> send(http::client_request asked) {
    if (sim_.chance(0.5)) return read(web_.open(std::move(asked)));
    const future<http::response> page = web_.send(std::move(asked));
    if (gives_up_on(page)) return std::nullopt;
    const http::response whole = page.get();
    return is_good(whole) ? std::optional(whole.body.to_string()) : std::nullopt;
  }

  std::optional<std::string> write(http::client_request asked, std::string_view text) {
    http::client_exchange both = web_.start(std::move(asked));
    const testing::simulated_thread writer = sim_.start_thread("writer", [&] {
      while (!text.empty()) {
        const std::string_view piece = text.substr(0, 1 + sim_.random_size(text.size()));
        text.remove_prefix(piece.size());
        if (!both.body.write(piece).wait()) return;
      }
      both.body.finish();
    });
    return read(both.response);
  }

  std::optional<std::string> read(const future<http::response_stream>& opened) {
    if (gives_up_on(opened)) return std::nullopt;
    http::response_stream stream = opened.get();
    if (sim_.chance(0.1) || !is_good(stream.head())) return std::nullopt;
    for (std::string body;;) {
      const future<std::optional<bytes>> next = stream.read();
      if (gives_up_on(next)) continue;
      const std::optional<bytes> piece = next.get();
      if (!piece) return body;
      body += piece->view();
    }
  }

  template <class T>
  bool gives_up_on(const future<T>& pending) {
    return sim_.chance(0.1) && !pending.wait_for(sim_.random_duration(1s)) && pending.cancel();
  }

  bool is_good(const http::response_head& head) {
    sim_.check(head.status == 200 || sim_.was_harmed(), "the status is 200");
    return head.status == 200;
  }

  simulation& sim_;
  http::client web_;
  std::string id_;
};

void http_requests(simulation& sim) {
  web_site site(sim);
  {
    loop_group loops;
    const auto idle_timeout = one_of<duration>(sim, {8s, 75s});
    server_bootstrap(loops)
        .pipeline(http::serve(site.routes, {.idle_timeout = idle_timeout}))
        .bind("10.0.0.1:80")
        .get();
    const pool_options bounds{.max_connections = sim.random(1, 3), .acquire_timeout = 3h};
    const http::client web(loops, {}, {.pool = bounds});
    std::vector<testing::simulated_thread> users;
    for (std::size_t user = sim.random(1, 3); user > 0; --user) {
      users.push_back(sim.start_thread("user", [&, user] {
        for (int count = 0; count < 3; ++count) {
          web_user(sim, web, std::to_string(user) + '-' + std::to_string(count)).make_request();
          sim.sleep_for(sim.chance(0.3) ? duration(8s - sim.random_duration(200ms)) : duration());
        }
      }));
    }
  }
  for (const auto& [id, count] : site.posts) sim.check(count == 1, "no POST is served twice");
}

const scenario http_clients("http_requests", 1, http_requests);

}  // namespace
}  // namespace sluice::test::http_client_scenario
