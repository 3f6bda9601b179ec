// Fetches a URL for a second, with 16 requests at a time on one loop, and prints how many it got.

#include <iostream>
#include <numeric>

#include <sluice/http/client.hpp>
#include <sluice/sluice.hpp>

namespace {

sluice::task<std::size_t> fetch_until(sluice::http::client web, std::string url, sluice::time_point end) {
  std::size_t count = 0;
  for (; sluice::executor::current()->now() < end; ++count) {
    const sluice::http::response answer = co_await web.get(url);
    if (answer.status != 200 || answer.body.empty()) throw std::runtime_error("the answer is wrong");
  }
  co_return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("give one URL");
  sluice::loop_group loops(sluice::loop_options{.threads = 1});
  const sluice::http::client web(loops);
  const sluice::time_point end = loops.next().now() + std::chrono::seconds(1);
  std::vector<sluice::future<std::size_t>> callers;
  while (callers.size() < 16) callers.push_back(sluice::spawn(loops, fetch_until(web, argv[1], end)));
  const std::vector<std::size_t> counts = sluice::when_all(callers).get();
  std::cout << std::reduce(counts.begin(), counts.end()) << " requests\n";
} catch (const std::exception& failure) {
  std::cerr << "http_client: " << failure.what() << '\n';
  return 1;
}
