#include <cerrno>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "load/connection.hpp"
#include "load/workload.hpp"

namespace bench {
namespace {

/// Connects from a small ring of source ports.
///
/// The side that closes first is left in TIME_WAIT for a minute. With ports of the kernel's choice, those
/// sockets would use up the range within a second and make each round dearer than the last. A socket that
/// binds its own port may take over from one in TIME_WAIT at once, so here their number stays fixed, and
/// every connection still ends with an orderly exchange of FINs.
class port_ring {
 public:
  descriptor connect(const endpoint& server) {
    for (unsigned attempt = 0; attempt < port_count; ++attempt) {
      descriptor socket = tcp_socket();
      if (try_bind_next(socket) && try_connect(socket, server)) return socket;
    }
    throw std::runtime_error("no source port is free; reusing them needs net.ipv4.tcp_timestamps");
  }

 private:
  // Below the ephemeral range, and on a loopback address that other programs leave alone.
  static constexpr const char* host = "127.0.0.2";
  static constexpr unsigned first_port = 20000;
  static constexpr unsigned port_count = 1024;

  bool try_bind_next(const descriptor& socket) {
    const endpoint source(host, static_cast<std::uint16_t>(first_port + used_++ % port_count));
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (::bind(socket.get(), source.data(), source.size()) == 0) return true;
    if (errno == EADDRINUSE) return false;
    throw_errno("bind");
  }

  unsigned used_ = 0;
};

class connect_workload final : public workload {
 public:
  explicit connect_workload(const workload_options& options)
      : options_(options), visits_(options.connections) {}

  void run(clock::duration duration, latencies& results) override {
    const auto deadline = clock::now() + duration;
    for (std::size_t key = 0; key < visits_.size(); ++key) start_visit(key);

    std::size_t open = visits_.size();
    while (open > 0) {
      for (const epoll_event& event : next_events(events_)) {
        const std::size_t key = event.data.u64;
        auto& [link, started] = *visits_[key];
        if (link.handle(event) > 0) link.end_output();
        // Waiting for the server's close keeps that work inside the measured time.
        if (!link.closed_by_server()) continue;

        const auto now = clock::now();
        results.record(now - started, 1);
        visits_[key].reset();
        if (now < deadline) {
          start_visit(key);
        } else {
          --open;
        }
      }
    }
  }

 private:
  struct visit {
    connection link;
    clock::time_point started;
  };

  void start_visit(std::size_t key) {
    const auto now = clock::now();
    visits_[key] = visit{connection(ports_.connect(options_.server), options_.converse(), events_, key), now};
    visits_[key]->link.request(1);
  }

  workload_options options_;
  poller events_;
  port_ring ports_;
  std::vector<std::optional<visit>> visits_;
};

}  // namespace

std::unique_ptr<workload> make_connect_workload(const workload_options& options) {
  return std::make_unique<connect_workload>(options);
}

}  // namespace bench
