// A client is counted as a proxy uses it: a coroutine answers each line with what a backend says.

#include <sluice/http2/client.hpp>
#include <sluice/redis/client.hpp>
#include <sluice/sluice.hpp>

#include "budgets/costs/services.hpp"

namespace sluice::test {
namespace {

using asker = std::function<task<std::string>(std::string line)>;
using line_caller = caller<std::string, std::string>;

// No health check falls into a count.
constexpr pool_options on_each_loop{.check_after = std::chrono::hours(1), .per_loop = true};

task<std::string> ask_for_line(const pool<line_caller>& connections, std::string line) {
  co_return co_await connections.call(std::move(line));
}

task<std::string> ask_redis(const pool<redis::client>& connections, std::string line) {
  redis::request echo("ECHO", line);
  const redis::value reply = co_await connections.call(std::move(echo));
  co_return std::string(reply.text());
}

task<std::string> ask_for_page(const http::client& client, const std::string& url) {
  const future<http::response> asked = client.get(url);
  const http::response answer = co_await asked;
  co_return answer.body.to_string();
}

asker through_pool(const surroundings& around) {
  const auto build = [](pipeline& p) { p.add(line_codec()).add(string_decoder()); };
  const pool<line_caller> connections(client_bootstrap(around.loops).pipeline(build),
                                      around.backend.to_string(), on_each_loop);
  return [connections](std::string line) { return ask_for_line(connections, std::move(line)); };
}

asker through_redis(const surroundings& around) {
  const auto connections = redis::make_pool(client_bootstrap(around.loops), around.backend.to_string(),
                                            {.version = redis::version::resp2}, on_each_loop);
  return [connections](std::string line) { return ask_redis(connections, std::move(line)); };
}

asker through(const http::client& client, const address& backend) {
  return [client, url = "http://" + backend.to_string() + "/plaintext"](const std::string& /*line*/) {
    return ask_for_page(client, url);
  };
}

asker through_http(const surroundings& around) {
  return through(http::client(around.loops, {}, {.pool = on_each_loop}), around.backend);
}

asker through_http2(const surroundings& around) {
  return through(
      http2::make_client(around.loops, {}, {.connections = {.pool = on_each_loop}, .prior_knowledge = true}),
      around.backend);
}

task<> relay(message_stream<std::string>& client, asker ask) {
  while (auto line = co_await client.read()) {
    std::string answer = co_await ask(std::move(*line));
    co_await client.write(std::move(answer));
  }
}

service relay_service(std::string name, asker (*make_asker)(const surroundings&), const service& backend) {
  service made = line_service();
  made.name = std::move(name);
  made.batch = 4;
  made.make_backend = backend.make_pipeline;
  made.make_pipeline = [make_asker](const surroundings& around) -> pipeline_builder {
    return [ask = make_asker(around)](pipeline& p) {
      p.add(line_codec()).add(string_decoder());
      p.add(
          coroutine<std::string>([ask](message_stream<std::string>& client) { return relay(client, ask); }));
    };
  };
  return made;
}

}  // namespace

std::vector<service> client_services() {
  return {relay_service("pooled_caller", through_pool, line_service()),
          relay_service("redis_client", through_redis, redis_service()),
          relay_service("http_client", through_http, http_service()),
          relay_service("http2_client", through_http2, http2_service())};
}

}  // namespace sluice::test
