// Sluice's side of the rows for clients. Each line of standard input asks for a round, as "WORK CONNECTIONS
// DEPTH SIZE SECONDS", and is answered with the number of messages. A case connects in its first round.

#include <deque>
#include <iostream>
#include <map>
#include <tuple>

#include "client/work.hpp"
#include "support/command_line.hpp"

namespace bench {
namespace {

work make_work(const std::string& name, const shape& given) {
  using enum style;
  if (name == "line") return lines(given);
  if (name == "call") return calls(given, listeners);
  if (name == "call_awaited") return calls(given, coroutines);
  if (name == "call_from_thread") return calls_from_thread(given);
  if (name == "pool") return pooled_calls(given);
  if (name == "connect") return connects(given);
  if (name == "http" || name == "https") return http_requests(given, name);
  if (name == "http2") return http2_requests(given);
  if (name == "websocket") return websocket_messages(given);
  if (name == "redis") return redis_calls(given);
  if (name == "promise") return promises(given, listeners);
  if (name == "promise_awaited") return promises(given, coroutines);
  if (name == "then") return steps(given);
  if (name == "submit") return submits(given);
  if (name == "spawn") return spawns(given);
  throw std::invalid_argument("there is no work '" + name + "'");
}

void serve_rounds(const std::string& port, sluice::poller_kind poller) {
  // Lanes use these until the loop has ended.
  std::map<std::tuple<std::string, std::size_t, std::size_t, std::size_t>, work> cases;
  std::deque<tally> rounds;
  sluice::worker clock;
  sluice::loop_group loops({.threads = 1, .poller = poller});

  shape given{.loops = loops, .port = port};
  std::string name;
  for (double seconds = 0; std::cin >> name >> given.connections >> given.depth >> given.size >> seconds;) {
    work& start = cases[{name, given.connections, given.depth, given.size}];
    if (!start) start = make_work(name, given);
    tally& round = rounds.emplace_back();
    clock.schedule(std::chrono::duration<double>(seconds), [&round] { round.stop(); });
    start(round);
    std::cout << round.total().get() << '\n' << std::flush;
  }
}

}  // namespace

std::string shape::payload() const {
  std::string letters(size, ' ');
  for (std::size_t at = 0; at < size; ++at) letters[at] = static_cast<char>('a' + (at % 26));
  return letters;
}

}  // namespace bench

int main(int argc, char** argv) try {
  std::uint16_t port = 0;
  std::string poller = "auto";
  bench::command_line parser("Runs Sluice's clients against a server on this machine.");
  parser.add_port(port, "The server's");
  parser.add_choice("--transport", poller, {"auto", "epoll"});
  parser.parse(argc, argv);
  bench::serve_rounds(std::to_string(port),
                      poller == "epoll" ? sluice::poller_kind::epoll : sluice::poller_kind::automatic);
} catch (const std::exception& failure) {
  std::cerr << "client: " << failure.what() << '\n';
  return 1;
}
