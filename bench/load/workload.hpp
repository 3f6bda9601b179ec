#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <ostream>

#include "load/latencies.hpp"
#include "load/protocol.hpp"
#include "support/socket.hpp"

namespace bench {

inline constexpr std::size_t bulk_message_size = 64 * 1024;

struct workload_options {
  endpoint server;
  protocol converse;
  protocol listen;  // For those that only hear what another sends.
  protocol bulk;    // Of a transfer beside a paced load, if there is one.
  std::size_t connections;
  std::size_t depth;
  std::size_t piece;
  std::size_t rate;
  bool shares_core;  // With a process that must run before replies can come. Only the pipelines heed it.
};

/// A pattern of connections and requests, in any protocol. Its constructor sets up and its destructor tears
/// down, so that neither is measured.
class workload {
 public:
  virtual ~workload() = default;

  /// A measured round. When it returns, every request has had its reply.
  virtual void run(clock::duration duration, latencies& results) = 0;

  /// Adds its own members to the JSON of the last round.
  virtual void describe(std::ostream& /*json*/, const latencies& /*results*/) const {}
};

/// Keeps `depth` requests in flight on each of `connections`.
std::unique_ptr<workload> make_pipeline_workload(const workload_options& options);

/// The same, but each send takes only a `piece` of bytes, and the connections take turns to send one.
std::unique_ptr<workload> make_trickle_workload(const workload_options& options);

/// Sends `rate` requests a second, however late the replies are: `depth` at a time, to `connections` in turn.
/// A latency counts from when its request was due.
std::unique_ptr<workload> make_paced_workload(const workload_options& options);

/// A pipeline over UDP, with `connections` sockets. All that is in flight must fit in the server's socket.
std::unique_ptr<workload> make_datagram_workload(const workload_options& options);

/// One client sends `depth` requests at a time, and `connections` others must each get the
/// replies. Each of those deliveries counts as a message.
std::unique_ptr<workload> make_broadcast_workload(const workload_options& options);

/// Connects, makes one request and closes, `connections` at a time.
std::unique_ptr<workload> make_connect_workload(const workload_options& options);

/// Opens `connections` one after another, makes one request on each, and holds them all.
std::unique_ptr<workload> make_idle_workload(const workload_options& options);

}  // namespace bench
