// The load generator. It talks only to loopback, checks every reply, and prints its result as a line of JSON.

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include "load/opening.hpp"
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
    {"paced", make_paced_workload},         {"pipeline", make_pipeline_workload},
    {"trickle", make_trickle_workload},
};

struct load_flags {
  std::string workload;
  std::string protocol;
  std::uint16_t port = 7878;
  std::size_t connections = 64;
  std::size_t depth = 1;
  std::size_t piece = 1;
  std::size_t rate = 10'000;
  protocol_options content;
  std::string shape;
  double seconds = 1;
  bool bulk = false;
  bool shares_core = false;
  bool in_rounds = false;

  void add_to(command_line& parser) {
    parser.add_choice("workload", workload, names_in(workloads));
    parser.add_choice("protocol", protocol, names_in(protocols()));
    parser.add_port(port, "The server's port on 127.0.0.1");
    parser.add_count("--connections", connections, 100'000, "Connections at a time");
    parser.add_count("--depth", depth, 4096, "Requests in flight on a connection");
    parser.add_count("--size", content.size, 1 << 24,
                     "Bytes in a request with its framing, or in a message, value or body");
    parser.add_flag("--mixed", content.mixed, "Draw sizes up to that, with each doubling as likely");
    parser.add_flag("--non-ascii", content.non_ascii, "Send text with characters of 1 to 4 bytes");
    parser.add_count("--routes", content.routes, 10'000, "How many routes the requests are spread over");
    parser.add_text("--shape", shape, "What each connection first asks the `shapes` server for");
    parser.add_count("--piece", piece, 1 << 24, "Bytes in one send of a trickle");
    parser.add_count("--rate", rate, 1'000'000'000, "Requests a second of a paced load");
    parser.add_flag("--bulk", bulk, "Add a connection with a bulk transfer to a paced load");
    parser.add_seconds(seconds, 300, "How long to keep sending");
    parser.add_flag("--tls", content.encrypted, "Speak TLS 1.3, with TLS_AES_128_GCM_SHA256 and X25519");
    parser.add_flag("--shares-core", shares_core,
                    "Yield the core while waiting, to a server that runs there");
    parser.add_flag("--rounds", in_rounds,
                    "Print `ready`, and then run a round for each number of seconds on standard input");
    parser.add_flag("--echoed", content.echoed, "Expect the requests themselves as replies, from a floor");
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
  std::cout << R"(, "p999_ns": )" << results.quantile(0.999).count();
  load.describe(std::cout, results);
  std::cout << "}\n" << std::flush;
}

protocol speak(const load_flags& flags, const protocol_options& content, const tls_context& tls) {
  protocol plain = protocols().at(flags.protocol)(content);
  if (!flags.shape.empty()) {
    plain = [rest = plain, line = flags.shape + '\n'] { return after_opening({line, line}, rest()); };
  }
  return content.encrypted ? over_tls(plain, tls) : plain;
}

void run(const load_flags& flags) {
  ::alarm(grace_seconds);
  raise_descriptor_limit();

  // Datagrams are no stream, and a broadcast does not wait for its listeners' handshakes.
  if (flags.content.encrypted && (flags.workload == "datagram" || flags.workload == "broadcast")) {
    throw std::invalid_argument("the " + flags.workload + " workload does not speak TLS");
  }
  tls_context tls;
  if (flags.protocol.starts_with("http2")) tls.negotiate_http2();
  protocol_options listening = flags.content;
  listening.listens = true;
  protocol_options bulky = flags.content;
  bulky.size = bulk_message_size;
  const auto load = workloads.at(flags.workload)({
      .server = endpoint("127.0.0.1", flags.port),
      .converse = speak(flags, flags.content, tls),
      .listen = flags.workload == "broadcast" ? speak(flags, listening, tls) : nullptr,
      .bulk = flags.bulk ? speak(flags, bulky, tls) : nullptr,
      .connections = flags.connections,
      .depth = flags.depth,
      .piece = flags.piece,
      .rate = flags.rate,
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
