#pragma once

#include <chrono>
#include <memory>

#include <sluice/http/event_stream.hpp>
#include <sluice/http/exchange.hpp>

namespace sluice::http {

/// How an `event_sender` begins its stream, and keeps it open.
struct event_sender_options {
  /// The time between comments. They keep proxies from closing a quiet stream, and a client that has gone is
  /// noticed only when something is sent to it. Zero turns them off.
  duration keep_alive = std::chrono::seconds(15);

  /// More fields for the answer's head.
  http::headers headers = {};
};

/// Answers a request with server-sent events.
///
///     task<> news(http::exchange& client) {
///       http::event_sender events(std::move(client));
///       for (;;) co_await events.send({.data = co_await next_headline()});
///     }
///
/// It can move to any thread, and is for one at a time. Dropping it ends the stream cleanly, unless that is
/// for an exception. So does a graceful shutdown.
class event_sender {
 public:
  /// Sends the head at once.
  explicit event_sender(exchange client, const event_sender_options& options = {});
  event_sender(event_sender&&) noexcept = default;
  event_sender& operator=(event_sender other) noexcept {
    client_.swap(other.client_);
    return *this;
  }
  ~event_sender();

  /// A client that has reconnected names the last event that it got in `Last-Event-ID`.
  const http::request& request() const noexcept { return client().request(); }

  /// Writes at once. The future completes when the client can take more, and fails if it has gone. Throws as
  /// `format_event` does.
  [[nodiscard]] future<void> send(const server_sent_event& event) {
    return client().write(format_event(event));
  }

  /// Completes when the stream has ended: with an error, if the client has gone.
  future<void> done() const { return client().done(); }

 private:
  exchange& client() const noexcept;

  std::shared_ptr<exchange> client_;  // The timer refers to it too.
};

}  // namespace sluice::http
