#include "budgets/costs/customer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <utility>

namespace sluice::test {

customer::customer(const service& used, const address& server)
    : used_(&used), socket_(server), queued_(used.opening) {
  const int on = 1;
  setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (used.is_secure) unsent_ = tls_.emplace().answer();
}

void customer::ask(unsigned count) {
  for (; count != 0; --count) say(used_->request(asked_++), 1);
}

void customer::say(std::string_view text, unsigned replies) {
  queued_ += text;
  awaited_ += replies;
}

bool customer::advance() {
  receive();
  if (!tls_) {
    unsent_ += std::exchange(queued_, {});
  } else if (SSL_is_init_finished(tls_->native()) == 1 && !queued_.empty()) {
    unsent_ += tls_->encrypt(std::exchange(queued_, {}));
  }
  if (unsent_.empty()) return queued_.empty() && awaited_ == 0;

  // A batch fits, and a large message trickles in.
  constexpr std::size_t piece = 16 * 1024;
  unsent_.erase(0, socket_.try_send(std::string_view(unsent_).substr(0, piece)));
  return false;
}

void customer::receive() {
  std::array<char, 64 * 1024> room;
  ssize_t count = 0;
  while ((count = recv(socket_.number(), room.data(), room.size(), MSG_DONTWAIT)) > 0) {
    const std::string_view wire(room.data(), static_cast<std::size_t>(count));
    tls_ ? count_replies(tls_->decrypt(wire)) : count_replies(wire);
  }
  if (count == 0 || errno != EAGAIN) throw std::runtime_error(used_->name + " has closed the connection");
  if (tls_) unsent_ += tls_->output();
}

void customer::count_replies(std::string_view text) {
  unsearched_ += text;
  for (std::size_t at = 0; (at = unsearched_.find(payload, at)) != std::string::npos; ++at) --awaited_;
  if (unsearched_.size() >= payload.size()) unsearched_.erase(0, unsearched_.size() - payload.size() + 1);
}

}  // namespace sluice::test
