#pragma once

// Where a client's exchanges get their channels. Everything that depends on the version of HTTP is behind
// `channel_supplier`.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <sluice/bootstrap/pool_options.hpp>
#include <sluice/http/client_codec.hpp>
#include <sluice/http/url.hpp>
#include <sluice/tls/context.hpp>

namespace sluice::http {

/// What is known of a request whose channel has failed before the response, from the least to the most.
enum class request_fate : std::uint8_t {
  unknown,

  /// A connection that had been idle ended without a byte of a response. The server has most likely not seen
  /// the request, but only an idempotent one is sent again.
  stale_connection,

  /// The server has said so, as with a refused stream. Any request may be sent again.
  not_processed,

  /// The same, from a connection that has ended after it took other requests. The server is doing its work,
  /// so sending this one again does not count as a retry.
  passed_over,
};

/// A channel for one exchange, for its loop's thread. Dropping it between `begin` and `give_back` ends the
/// exchange in a way that the server sees, and that leaves no reply for anybody else.
class channel_loan {
 public:
  channel_loan(const channel_loan&) = delete;
  channel_loan& operator=(const channel_loan&) = delete;
  virtual ~channel_loan() = default;

  /// The client adds a last handler to this channel, which writes a request and reads its response as
  /// `messages.hpp` says. What cuts the exchange short must reach that handler as an error.
  virtual channel begin() = 0;

  /// Both messages are complete, and the client's handler has left.
  virtual void give_back() = 0;

  virtual request_fate fate_after(const error& failure) const = 0;

  /// The connection, if an `other_version` has claimed it. Dropping the loan then closes it.
  virtual channel claimed() const { return {}; }

 protected:
  channel_loan() = default;
};

class channel_supplier {
 public:
  /// A retry is not to meet another connection that has gone stale while it was idle, and has had its wait.
  enum class demand : std::uint8_t { any, fresh };

  channel_supplier(const channel_supplier&) = delete;
  channel_supplier& operator=(const channel_supplier&) = delete;
  virtual ~channel_supplier() = default;

  /// The loop for a request that the calling thread makes, and for its redirects. Any thread may call this.
  virtual event_loop& loop_for(const url& destination) = 0;

  /// How many loops that can give. A client keeps as many counts of its requests, so that loops share none.
  virtual std::size_t loop_count() const noexcept { return 1; }

  /// A channel to the origin of `destination` that lives on `loop`, which is the calling thread's. The future
  /// has time limits of its own, and is cancelled when it is no longer wanted.
  virtual future<std::unique_ptr<channel_loan>> acquire(const url& destination, event_loop& loop,
                                                        demand wanted) = 0;

 protected:
  channel_supplier() = default;
};

struct connection_options {
  /// For the look-up, the connect and the TLS handshake together. It takes the place of the bootstrap's.
  duration connect_timeout = std::chrono::seconds(30);

  /// The bounds are for each origin. The connect's time comes on top of `acquire_timeout`.
  pool_options pool = {};
  client_codec_options codec = {};

  /// By default one that trusts the system's authorities is made for the first `https` URL, on a thread of
  /// its own.
  std::optional<sluice::tls::client_context> tls = {};
};

/// For a supplier of another version that is built on `pooled_connections`.
struct other_version {
  /// For ALPN, the best first. HTTP/1.1 follows them.
  std::vector<std::string> protocols = {};

  /// Sees each connection as it becomes active. It returns true if it has added handlers of its own, and the
  /// connection is then lent once, for life.
  std::function<bool(pipeline& handlers, const url& origin)> claim = {};
};

/// Pooled connections that speak HTTP/1.1, one exchange at a time. The bootstrap's handlers come before TLS
/// and the codec. Throws if an option is invalid.
std::shared_ptr<channel_supplier> pooled_connections(client_bootstrap bootstrap,
                                                     const connection_options& options = {},
                                                     other_version other = {});

}  // namespace sluice::http
