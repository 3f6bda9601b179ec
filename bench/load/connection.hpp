#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "load/protocol.hpp"
#include "support/poller.hpp"
#include "support/socket.hpp"

namespace bench {

/// Carries a conversation over a non-blocking socket. Whatever the server does wrong is thrown.
class connection {
 public:
  /// Takes a socket that is connected or connecting. `events` reports it under `key` from now on.
  connection(descriptor socket, std::unique_ptr<conversation> talk, poller& events, std::uint64_t key);

  /// Sends `count` more requests. What the socket has no room for follows in `handle`.
  void request(std::size_t count);

  /// Awaits `count` more replies, to requests that another connection makes.
  void expect(std::size_t count) noexcept { in_flight_ += count; }

  /// Acts on an event for this connection, and returns how many correct replies arrived.
  std::size_t handle(const epoll_event& event);

  /// From now on, a send takes at most `size` bytes, and the rest waits for `send_due`.
  void send_in_pieces(std::size_t size) noexcept { piece_size_ = size; }
  void send_due();
  bool has_unsent() const noexcept { return !unsent_.empty(); }

  /// For a caller that does not wait for events: one send and one receive, each of at most a piece.
  std::size_t step();

  std::size_t in_flight() const noexcept { return in_flight_; }

  /// Tells the server that no more requests will come, after which it may close. None may be in flight.
  void end_output();

  bool closed_by_server() const noexcept { return input_ended_; }

  bool is_opening() const { return conversation_->is_opening(); }

  /// Whether the requests in flight must be made again, on another connection.
  bool is_spent() const { return conversation_->is_spent(); }

 private:
  std::size_t settle(std::size_t replies);
  std::size_t send(std::string_view bytes);
  std::size_t receive(bool until_end);
  std::optional<std::string_view> receive_once(std::size_t most);

  descriptor socket_;
  std::unique_ptr<conversation> conversation_;
  std::string unsent_;
  std::size_t sent_ = 0;  // From the front of `unsent_`.
  std::size_t piece_size_ = SIZE_MAX;
  std::size_t in_flight_ = 0;
  bool output_ended_ = false;
  bool input_ended_ = false;
};

/// Starts to connect `socket`. Returns false if its address is not available for that.
bool try_connect(const descriptor& socket, const endpoint& server);

/// A new socket that has started to connect.
descriptor connect_to(const endpoint& server);

/// The same, but closing it resets it. That leaves no thousands of sockets in TIME_WAIT to slow what is
/// measured next.
descriptor connect_until_reset(const endpoint& server);

/// The next events. Throws if the server stays silent for too long.
std::span<const epoll_event> next_events(poller& events, bool shares_core = false);

}  // namespace bench
