// The load generator. It talks only to loopback, checks every reply, and prints its result as a line of JSON.

#include <CLI/CLI.hpp>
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

struct command_line {
  std::string workload;
  std::string protocol;
  std::uint16_t port = 7878;
  std::size_t connections = 64;
  std::size_t depth = 1;
  std::size_t size = 32;
  double seconds = 1;
  bool tls = false;
  bool shares_core = false;
  bool pause = false;

  void add_to(CLI::App& app) {
    app.option_defaults()->always_capture_default();
    app.add_option("workload", workload)->required()->check(CLI::IsMember(workloads));
    app.add_option("protocol", protocol)->required()->check(CLI::IsMember(protocols()));
    app.add_option("--port", port, "The server's port on 127.0.0.1");
    app.add_option("--connections", connections, "Connections at a time")->check(CLI::Range(1, 100'000));
    app.add_option("--depth", depth, "Requests in flight on a connection")->check(CLI::Range(1, 4096));
    app.add_option("--size", size,
                   "Bytes in a request with its framing, in a WebSocket message, or in a file")
        ->check(CLI::Range(1, 1 << 24));
    app.add_option("--seconds", seconds, "How long to keep sending")->check(CLI::Range(0.001, 300.0));
    app.add_flag("--tls", tls, "Speak TLS 1.3, with TLS_AES_128_GCM_SHA256 and X25519");
    app.add_flag("--shares-core", shares_core, "Yield the core while waiting, to a proxy's backend");
    app.add_flag("--pause", pause,
                 "Wait for a line on standard input after printing `ready` and after printing the result, "
                 "so that the caller can inspect the server");
  }
};

void wait_for_line() {
  std::string ignored;
  std::getline(std::cin, ignored);
}

void measure(workload& load, const tls_context& tls) {
  latencies results;
  const std::size_t earlier_tickets = tls.tickets_received();
  const auto started = clock::now();
  load.run(results);
  const seconds elapsed = clock::now() - started;

  std::cout << R"({"messages": )" << results.messages();
  std::cout << R"(, "per_second": )" << static_cast<double>(results.messages()) / elapsed.count();
  std::cout << R"(, "tickets": )" << tls.tickets_received() - earlier_tickets;
  std::cout << R"(, "p50_ns": )" << results.quantile(0.5).count();
  std::cout << R"(, "p999_ns": )" << results.quantile(0.999).count() << "}\n" << std::flush;
}

void run(const command_line& flags) {
  ::alarm(static_cast<unsigned>(flags.seconds) + grace_seconds);
  raise_descriptor_limit();

  // Datagrams are no stream, and a broadcast does not wait for its listeners' handshakes.
  if (flags.tls && (flags.workload == "datagram" || flags.workload == "broadcast")) {
    throw std::invalid_argument("the " + flags.workload + " workload does not speak TLS");
  }
  tls_context tls;
  if (flags.protocol.starts_with("http2")) tls.negotiate_http2();
  const protocol plain = protocols().at(flags.protocol)({.size = flags.size, .encrypted = flags.tls});
  const auto load = workloads.at(flags.workload)({
      .server = endpoint("127.0.0.1", flags.port),
      .converse = flags.tls ? over_tls(plain, tls) : plain,
      .connections = flags.connections,
      .depth = flags.depth,
      .duration = std::chrono::duration_cast<clock::duration>(seconds(flags.seconds)),
      .shares_core = flags.shares_core,
  });
  if (flags.pause) {
    std::cout << "ready\n" << std::flush;
    wait_for_line();
  }
  measure(*load, tls);
  if (flags.pause) wait_for_line();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::command_line flags;
  CLI::App app("Loads a server on loopback and checks every reply.");
  flags.add_to(app);
  CLI11_PARSE(app, argc, argv);
  bench::run(flags);
} catch (const std::exception& error) {
  std::cerr << "load: " << error.what() << '\n';
  return 1;
}
