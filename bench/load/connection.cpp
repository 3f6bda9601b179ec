#include "load/connection.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

constexpr std::size_t largest_receive = 256 * 1024;

}  // namespace

connection::connection(descriptor socket, std::unique_ptr<conversation> talk, poller& events,
                       std::uint64_t key)
    : socket_(std::move(socket)), conversation_(std::move(talk)) {
  events.add(socket_.get(), EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, key);
}

void connection::request(std::size_t count) {
  expect(count);
  std::string_view bytes = conversation_->next_requests(count);
  if (bytes.empty()) return send_due();
  if (unsent_.empty()) bytes.remove_prefix(send(bytes));
  unsent_ += bytes;
}

std::size_t connection::handle(const epoll_event& event) {
  return settle(event.events == EPOLLOUT ? 0 : receive((event.events & EPOLLRDHUP) != 0));
}

std::size_t connection::step() {
  const auto received = receive_once(piece_size_);
  return settle(received ? conversation_->check_replies(*received) : 0);
}

std::size_t connection::settle(std::size_t replies) {
  if (replies > in_flight_) throw std::runtime_error("the server sent more replies than it was asked for");
  in_flight_ -= replies;
  if (!is_spent()) send_due();
  return replies;
}

void connection::end_output() {
  conversation_->append_farewell(unsent_);
  send_due();
  check(::shutdown(socket_.get(), SHUT_WR), "shut down");
  output_ended_ = true;
}

void connection::send_due() {
  conversation_->append_due(unsent_);
  if (unsent_.empty()) return;
  sent_ += send(std::string_view(unsent_).substr(sent_));
  // To move the rest up after each send would take quadratic time.
  if (2 * sent_ >= unsent_.size()) unsent_.erase(0, std::exchange(sent_, 0));
}

std::size_t connection::send(std::string_view bytes) {
  const ssize_t sent = ::send(socket_.get(), bytes.data(), std::min(bytes.size(), piece_size_), MSG_NOSIGNAL);
  if (sent < 0 && errno == EAGAIN) return 0;
  return static_cast<std::size_t>(check(sent, "send"));
}

std::size_t connection::receive(bool until_end) {
  std::size_t replies = 0;
  while (const auto received = receive_once(largest_receive)) {
    replies += conversation_->check_replies(*received);
    if ((received->size() < largest_receive && !until_end) || is_spent()) break;
  }
  return replies;
}

std::optional<std::string_view> connection::receive_once(std::size_t most) {
  // The load has one thread, and one buffer for all its connections stays in the cache.
  static std::array<char, largest_receive> buffer;

  const ssize_t received = ::recv(socket_.get(), buffer.data(), std::min(most, buffer.size()), 0);
  if (received < 0 && errno == EAGAIN) return std::nullopt;
  if (check(received, "receive") > 0)
    return std::string_view(buffer.data(), static_cast<std::size_t>(received));
  if (!output_ended_) throw std::runtime_error("the server closed a connection that was in use");
  input_ended_ = true;
  return std::nullopt;
}

bool try_connect(const descriptor& socket, const endpoint& server) {
  if (::connect(socket.get(), server.data(), server.size()) == 0 || errno == EINPROGRESS) return true;
  if (errno == EADDRNOTAVAIL) return false;
  throw_errno("connect");
}

descriptor connect_to(const endpoint& server) {
  descriptor socket = tcp_socket();
  if (!try_connect(socket, server)) throw std::runtime_error("no local port is free");
  return socket;
}

descriptor connect_until_reset(const endpoint& server) {
  descriptor socket = connect_to(server);
  set_option(socket, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  return socket;
}

// If the load slept, the server's sends would have to wake it, and the server would be charged for that.
std::span<const epoll_event> next_events(poller& events, bool shares_core) {
  const auto ready = events.spin(std::chrono::seconds(10), shares_core);
  if (ready.empty()) throw std::runtime_error("the server has not answered for 10 seconds");
  return ready;
}

}  // namespace bench
