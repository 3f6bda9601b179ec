#include "transport/datagram/datagram_driver.hpp"

#include <poll.h>

#include <algorithm>

#include "base/kernel_address.hpp"
#include "base/socket_calls.hpp"
#include "loop/loop_core.hpp"

namespace sluice::detail {
namespace {

const address no_address;

/// More than its queue can hold. The kernel charges a UDP packet over 512 bytes for its bookkeeping, and a
/// unix socket's queue is as long as max_dgram_qlen, which systemd sets to 512.
std::size_t most_packets_queued_on(int socket) noexcept {
  const auto room = static_cast<std::size_t>(sockets().get_option(socket, SOL_SOCKET, SO_RCVBUF).value_or(0));
  return std::max<std::size_t>(room / 512, 1024);
}

}  // namespace

outgoing_datagram outgoing_datagram::of(const any_message& message) {
  if (const auto* whole = message.get_if<datagram>()) {
    return {whole->data.view(), &whole->peer, &whole->local, whole->descriptors};
  }
  chain& data = *message.get_if<chain>();
  if (data.if_contiguous() == nullptr) data = data.flatten();
  return {data.if_contiguous()->view(), &no_address, &no_address, {}};
}

bool datagram_driver::on_readable() {
  const batch_read batch = read_batch();
  was_paused_in_batch_ = !is_receiving_;
  if (is_shutting_down()) {
    packets_in_shutdown_ += batch.packets;
    let_shutdown_go_on();
  }
  return batch.may_have_more;
}

void datagram_driver::set_receiving(bool on) noexcept {
  polled_driver::set_receiving(on);
  is_receiving_ = on;
  if (on && std::exchange(was_paused_in_batch_, false) && is_shutting_down()) let_shutdown_go_on();
}

bool datagram_driver::is_shutting_down() const noexcept {
  return loop_core::of(link().loop()).stage() >= shutdown_stage::draining_servers;
}

bool datagram_driver::is_busy() const noexcept {
  if (is_connected() || has_drained_) return false;
  has_drained_ = !was_paused_in_batch_ && !has_input_from_before_shutdown();
  return !has_drained_;
}

/// Under a flood the queue is never empty, so the count tells when all that it held has been read.
bool datagram_driver::has_input_from_before_shutdown() const noexcept {
  pollfd asked{.fd = input_number(), .events = POLLIN, .revents = 0};
  (void)system_call(::poll, &asked, nfds_t{1}, 0);
  return (asked.revents & POLLIN) != 0 && packets_in_shutdown_ < most_packets_queued_on(asked.fd);
}

/// The channel looks whether it may close whenever work ends.
void datagram_driver::let_shutdown_go_on() const noexcept {
  if (!is_busy()) link().channel().begin_work().release();
}

std::optional<error> datagram_driver::objection_to(const outgoing_datagram& waiting) const {
  const address& peer = *waiting.peer;
  if (peer.kind() == address::family::none) {
    if (!is_connected()) {
      return send_error(waiting, std::errc::destination_address_required,
                        "the socket is not connected, so write a datagram that has a peer");
    }
  } else if (is_connected() && peer != remote()) {
    return send_error(waiting, std::errc::already_connected,
                      "the socket is connected to " + remote().to_string());
  } else if (local().is_ip() ? !peer.is_ip() : peer.kind() != local().kind()) {
    return send_error(waiting, std::errc::address_family_not_supported);
  }
  if (local().is_ip() && !waiting.descriptors.empty()) {
    return send_error(waiting, std::errc::not_supported, "only a unix socket can pass descriptors");
  }
  return std::nullopt;
}

error datagram_driver::send_error(const outgoing_datagram& waiting, std::errc code,
                                  std::string_view cause) const {
  const address& peer = *waiting.peer != no_address ? *waiting.peer : remote();
  return {code, "send " + std::to_string(waiting.data.size()) + " bytes to " + peer.to_string(), cause};
}

error datagram_driver::receive_error(std::errc code) const {
  return {code, is_connected() ? "exchange datagrams with " + remote().to_string() : "receive a datagram"};
}

address connected_peer(int socket) {
  kernel_address found;
  (void)system_call(getpeername, socket, found.get(), &found.size);
  return found.to_address();
}

}  // namespace sluice::detail
