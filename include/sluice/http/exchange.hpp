#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

namespace detail {
class exchange_state;
}

/// One request and its answer, for a route that streams either body, or that answers later.
///
/// It can move to any thread, and is for one at a time. Its futures can be awaited by a coroutine, or waited
/// for by a worker. Once the client has gone they fail, and what is written is dropped. A FIN alone does
/// not show that, unless the router has `cancel_on_fin`.
///
/// Dropping it unanswered gives 500. Dropping it in the middle of a body fails the channel, so that the
/// client cannot take the body for a whole one.
class exchange {
 public:
  /// Only a router makes one.
  explicit exchange(std::shared_ptr<detail::exchange_state> state) noexcept : state_(std::move(state)) {}
  exchange(exchange&&) noexcept = default;
  exchange& operator=(exchange other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~exchange();

  /// The head, and the route's parameters. The body comes from `read`, and the trailers are there after its
  /// end.
  const http::request& request() const noexcept;

  /// The client's connection, or over HTTP/2 this request's stream.
  const sluice::channel& channel() const noexcept;

  /// The next piece of the body, or nothing at its end. The client is read only as fast as this is called. A
  /// body that is cut short is an error. What is unread when the answer is complete is skipped.
  ///
  /// Called on another thread than the route's, it joins the pieces that wait.
  [[nodiscard]] future<std::optional<bytes>> read();

  /// The rest of the body. One that is over the limit is a `status_error` with 413.
  [[nodiscard]] future<bytes> read_all(std::size_t limit = default_frame_limit);

  /// The whole answer. Interim ones, such as 103, may come before it.
  void send(response whole);

  /// Begins an answer whose body `write` gives and `finish` ends. A 2xx first tells a client that waits with
  /// its own body to go ahead. For HEAD, 204 and 304 the head is the whole answer, and a coroutine is
  /// cancelled.
  void start(response_head head);

  template <std::same_as<response> Whole>
  void start(const Whole& /*whole*/) {
    static_assert(!std::same_as<Whole, response>, "start takes only a head; give a whole response to send");
  }

  /// Writes at once. Wait for the future, which completes when the client can take more.
  [[nodiscard]] future<void> write(chain piece);
  [[nodiscard]] future<void> write(std::string_view piece) { return write(chain::copy_of(piece)); }
  [[nodiscard]] future<void> write(source piece);
  [[nodiscard]] future<void> write(file piece) { return write(source(std::move(piece))); }

  /// Ends the body that `start` has begun.
  void finish(headers trailers = {});

  /// For an answer that has begun and has no natural end: a graceful shutdown finishes it and cancels the
  /// route, and does not wait for it.
  void finish_at_shutdown();

  /// Answers as if the route had thrown this.
  void fail(const error& cause);

  /// Completes when the answer has been given, or with an error when it is too late for one.
  future<void> done() const;

 private:
  friend class detail::exchange_state;

  detail::exchange_state& state() const noexcept;
  template <class Step>
  void run(Step step) const;
  template <class Step>
  void post(Step step) const;
  template <class T, class Step>
  future<T> ask(Step step) const;
  template <class Piece>
  future<void> write_piece(Piece piece);

  std::shared_ptr<detail::exchange_state> state_;
};

}  // namespace sluice::http
