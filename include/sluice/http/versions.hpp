#pragma once

// For a module that speaks another version of HTTP, as `sluice::http2` does. Servers and clients need none of
// it, so <sluice/http.hpp> leaves it out.
//
// It has the rules that every codec must keep (RFC 9110), a router for requests that come on streams, and the
// way in which a client gets its channels.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/http/client_options.hpp>
#include <sluice/http/date.hpp>
#include <sluice/http/router.hpp>
#include <sluice/http/server_codec.hpp>
#include <sluice/http/url.hpp>

namespace sluice::http {

// Reading messages.

/// Throws if they cannot work.
void check(const server_options& options);

/// Whether it is a name or an address, and perhaps a port, as `Host` must be.
bool is_authority(std::string_view text) noexcept;

/// Whether it is a host and a port for CONNECT, or "*" for OPTIONS.
bool is_pathless_target(std::string_view method, std::string_view target) noexcept;

/// What stands between "://" and the path, in a target that is a whole URL.
std::string_view authority_of(std::string_view target) noexcept;

/// What a client reports where a server would answer with this `status_error`: `errc::too_long` for 413 and
/// 431, and else `errc::malformed`.
error response_error(const error& cause, std::string_view doing = "read a response");

// Writing messages.

/// The value of `Date`, which it formats only once a second.
const date_text& current_date_text() noexcept;

/// The length of a message's body, if its head can declare that. It cannot for one that comes in pieces, or
/// that trailers follow.
std::optional<std::uint64_t> known_length(const response& whole) noexcept;
inline std::optional<std::uint64_t> known_length(const request& whole) noexcept {
  return whole.trailers.empty() ? std::optional(whole.body.size()) : std::nullopt;
}
inline std::optional<std::uint64_t> known_length(const response_head& head) noexcept {
  return head.has_body ? std::nullopt : std::optional<std::uint64_t>(0);
}
inline std::optional<std::uint64_t> known_length(const request_head& head) noexcept {
  return head.has_body ? std::nullopt : std::optional<std::uint64_t>(0);
}

/// What a codec sends behind a head.
struct body_plan {
  /// The `Content-Length` to send, if any.
  std::optional<std::uint64_t> length;

  /// False where the method or the status leaves the body out.
  bool is_sent = true;
};

/// Takes `Content-Length` and `Transfer-Encoding` out of the head, since framing is the codec's. Throws if
/// those ask for what cannot be sent or differ from the `known_length`, and if there is no `Host`.
body_plan plan_body(request_head& head, std::optional<std::uint64_t> known);

/// The same for the answer to a request with that method. It needs no `Host`, but a status of three digits.
body_plan plan_body(response_head& head, std::optional<std::uint64_t> known, std::string_view method);

/// Holds a body that is written in pieces to the length that its head has declared.
class length_check {
 public:
  explicit length_check(std::optional<std::uint64_t> declared = {}) noexcept : remaining_(declared) {}

  /// Throws `std::errc::invalid_argument` if the body is too long with this piece.
  void admit(std::uint64_t size);

  /// Throws the same if it is too short.
  void end() const;

 private:
  std::optional<std::uint64_t> remaining_;
};

/// For a `response::switching` that is being written: has `build` fill the pipeline after that write, and
/// pauses reading until then. The caller removes the old handlers.
void start_next_protocol(const channel& switched, pipeline_builder build);

// A server's routes.

/// A router for one connection that has streams. A channel's life costs more than a small request does, so
/// this gives the answers that need none.
class stream_router {
 public:
  /// Takes the answers that are there at once.
  class listener {
   public:
    virtual void on_answer(response&& whole) = 0;

   protected:
    ~listener() = default;
  };

  /// A request with its route. It is only for passing on.
  using routed_request = detail::chosen_route;

  explicit stream_router(const router& routes);

  /// Fills the pipeline of a stream that does get a channel.
  pipeline_builder builder() const;

  /// For a request without a body. Either `told` gets its answer inside this call, or the result is to be
  /// read by a channel that `builder` has filled.
  std::optional<routed_request> answer_or_route(context& codec, request&& asked, listener& told) const;

 private:
  std::shared_ptr<const detail::route_table> routes_;
};

// A client's channels. Redirects, retries, decompression and timeouts know nothing of the version.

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

  /// For an error that has come before the response's head.
  virtual request_fate fate_after(const error& failure) const = 0;

  /// The connection, if an `other_version` has claimed it. Dropping the loan then closes it.
  virtual channel claimed() const { return {}; }

 protected:
  channel_loan() = default;
};

/// Lends a `client` channels that carry the messages of `sluice::http`: whole connections, or streams of one.
class channel_supplier {
 public:
  /// A retry is not to meet another connection that has gone stale while it was idle, and has had its wait.
  enum class demand : std::uint8_t { any, fresh };

  channel_supplier(const channel_supplier&) = delete;
  channel_supplier& operator=(const channel_supplier&) = delete;
  virtual ~channel_supplier() = default;

  /// The loop for a request that the calling thread makes, and for its redirects. Any thread may call this.
  virtual event_loop& loop_for(const url& destination) = 0;

  /// How many loops that can give, which differ in their `index` modulo this. A client keeps as many counts
  /// of its requests, so that loops share none.
  virtual std::size_t loop_count() const noexcept { return 1; }

  /// A channel to the origin of `destination` that lives on `loop`, which is the calling thread's. The future
  /// has time limits of its own, and is cancelled when it is no longer wanted.
  virtual future<std::unique_ptr<channel_loan>> acquire(const url& destination, event_loop& loop,
                                                        demand wanted) = 0;

 protected:
  channel_supplier() = default;
};

/// How long a request may wait for its channel.
inline duration longest_wait(const client_bootstrap& bootstrap, const pool_options& pool) noexcept {
  return deadline_after(time_point(pool.acquire_timeout), bootstrap.connect_timeout()).time_since_epoch();
}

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
std::shared_ptr<channel_supplier> pooled_connections(const client_bootstrap& bootstrap,
                                                     const connection_options& options = {},
                                                     other_version other = {});

}  // namespace sluice::http
