// The load generator. It talks only to loopback, checks every reply, and prints its result as a line of JSON.

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "load/over_tls.hpp"
#include "load/workload.hpp"
#include "support/command_line.hpp"

namespace bench {
namespace {

using seconds = std::chrono::duration<double>;

// How long after its planned end the load is killed, whatever it is waiting for.
constexpr unsigned grace_seconds = 60;

const std::map<std::string, std::unique_ptr<workload> (*)(const workload_options&)> workloads = {
    {"broadcast", make_broadcast_workload}, {"connect", make_connect_workload},
    {"datagram", make_datagram_workload},   {"idle", make_idle_workload},
    {"pipeline", make_pipeline_workload},
};

struct load_flags {
  std::string workload;
  std::string protocol;
  std::uint16_t port = 7878;
  std::size_t connections = 64;
  std::size_t depth = 1;
  std::size_t size = 32;
  double seconds = 1;
  bool tls = false;
  bool echoed = false;
  bool shares_core = false;
  bool in_rounds = false;

  void add_to(command_line& parser) {
    parser.add_choice("workload", workload, names_in(workloads));
    parser.add_choice("protocol", protocol, names_in(protocols()));
    parser.add_port(port, "The server's port on 127.0.0.1");
    parser.add_count("--connections", connections, 100'000, "Connections at a time");
    parser.add_count("--depth", depth, 4096, "Requests in flight on a connection");
    parser.add_count("--size", size, 1 << 24,
                     "Bytes in a request with its framing, or in a message, value or body");
    parser.add_seconds(seconds, 300, "How long to keep sending");
    parser.add_flag("--tls", tls, "Speak TLS 1.3, with TLS_AES_128_GCM_SHA256 and X25519");
    parser.add_flag("--shares-core", shares_core, "Yield the core while waiting, to a proxy's backend");
    parser.add_flag("--rounds", in_rounds,
                    "Print `ready`, and then run a round for each number of seconds on standard input");
    parser.add_flag("--echoed", echoed, "Expect the requests themselves as replies, from a floor");
  }
};

void measure(workload& load, seconds duration, const tls_context& tls) {
  ::alarm(static_cast<unsigned>(duration.count()) + grace_seconds);
  latencies results;
  const std::size_t earlier_tickets = tls.tickets_received();
  const auto started = clock::now();
  load.run(std::chrono::duration_cast<clock::duration>(duration), results);
  const seconds elapsed = clock::now() - started;

  std::cout << R"({"messages": )" << results.messages();
  std::cout << R"(, "per_second": )" << static_cast<double>(results.messages()) / elapsed.count();
  std::cout << R"(, "tickets": )" << tls.tickets_received() - earlier_tickets;
  std::cout << R"(, "p50_ns": )" << results.quantile(0.5).count();
  std::cout << R"(, "p999_ns": )" << results.quantile(0.999).count() << "}\n" << std::flush;
}

void run(const load_flags& flags) {
  ::alarm(grace_seconds);
  raise_descriptor_limit();

  // Datagrams are no stream, and a broadcast does not wait for its listeners' handshakes.
  if (flags.tls && (flags.workload == "datagram" || flags.workload == "broadcast")) {
    throw std::invalid_argument("the " + flags.workload + " workload does not speak TLS");
  }
  tls_context tls;
  if (flags.protocol.starts_with("http2")) tls.negotiate_http2();
  const auto speak = [&](bool listens) {
    const protocol plain = protocols().at(flags.protocol)({flags.size, flags.tls, listens});
    return flags.tls ? over_tls(plain, tls) : plain;
  };
  const auto load = workloads.at(flags.workload)({
      .server = endpoint("127.0.0.1", flags.port),
      .converse = speak(false),
      .listen = speak(true),
      .connections = flags.connections,
      .depth = flags.depth,
      .shares_core = flags.shares_core,
  });
  if (!flags.in_rounds) return measure(*load, seconds(flags.seconds), tls);

  std::cout << "ready\n" << std::flush;
  for (double length = 0;; measure(*load, seconds(length), tls)) {
    ::alarm(0);  // Other servers may take any time over their turns.
    if (!(std::cin >> length)) return;
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::load_flags flags;
  bench::command_line parser("Loads a server on loopback and checks every reply.");
  flags.add_to(parser);
  parser.parse(argc, argv);
  bench::run(flags);
} catch (const std::exception& error) {
  std::cerr << "load: " << error.what() << '\n';
  return 1;
}
