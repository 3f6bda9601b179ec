// Fetches a URL for a second, with 16 requests at a time on one loop, and prints how many it got.

#include <iostream>
#include <numeric>

#include <sluice/http/client.hpp>
#include <sluice/http2.hpp>
#include <sluice/sluice.hpp>

#include "support/command_line.hpp"

namespace {

sluice::task<std::size_t> fetch_until(sluice::http::client web, std::string url, sluice::time_point end) {
  std::size_t count = 0;
  for (; sluice::executor::current()->now() < end; ++count) {
    const sluice::http::response answer = co_await web.get(url);
    if (answer.status != 200 || answer.body.empty()) throw std::runtime_error("the answer is wrong");
  }
  co_return count;
}

sluice::http::client http2_client(sluice::loop_group& loops) {
  return sluice::http::client(
      sluice::http2::pooled_connections(sluice::client_bootstrap(loops), {.prior_knowledge = true}));
}

}  // namespace

int main(int argc, char** argv) try {
  std::string url;
  bool http2 = false;
  bench::command_line parser("Counts the requests that Sluice's HTTP client makes in a second.");
  parser.add_text("url", url, "What to fetch");
  parser.add_flag("--http2", http2, "Speak HTTP/2 by prior knowledge, on one connection");
  parser.parse(argc, argv);

  sluice::loop_group loops(sluice::loop_options{.threads = 1});
  const sluice::http::client web = http2 ? http2_client(loops) : sluice::http::client(loops);
  const sluice::time_point end = loops.next().now() + std::chrono::seconds(1);
  std::vector<sluice::future<std::size_t>> callers;
  while (callers.size() < 16) callers.push_back(sluice::spawn(loops, fetch_until(web, url, end)));
  const std::vector<std::size_t> counts = sluice::when_all(callers).get();
  std::cout << std::reduce(counts.begin(), counts.end()) << " requests\n";
} catch (const std::exception& failure) {
  std::cerr << "http_client: " << failure.what() << '\n';
  return 1;
}
