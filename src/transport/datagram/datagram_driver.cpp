#include "transport/datagram/datagram_driver.hpp"

#include "base/kernel_address.hpp"

namespace sluice::detail {
namespace {

const address no_address;

}  // namespace

outgoing_datagram outgoing_datagram::of(const any_message& message) {
  if (const auto* whole = message.get_if<datagram>()) {
    return {whole->data.view(), &whole->peer, &whole->local, whole->descriptors};
  }
  chain& data = *message.get_if<chain>();
  if (data.if_contiguous() == nullptr) data = data.flatten();
  return {data.if_contiguous()->view(), &no_address, &no_address, {}};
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
