#include "transport/datagram/udp_batches.hpp"

#include <netinet/udp.h>

#include <bit>

#include "base/socket_calls.hpp"
#include "loop/gathered_send.hpp"

namespace sluice::detail {
namespace {

/// The kernel's limits for a run. Newer ones allow 128 datagrams.
constexpr std::size_t longest_run = 64;
constexpr std::size_t most_bytes_in_run = 65'507 - 20;

/// A socket that may not broadcast cannot connect to a broadcast address. Trying sends nothing.
bool is_unicast(const address& destination) noexcept {
  const descriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return sockets().connect(probe.get(), destination).has_value();
}

address arrival_address(const in_pktinfo& info, std::uint16_t port) noexcept {
  using ip = std::array<std::uint8_t, 4>;
  // After a broadcast, only the second is an address that a reply can leave from. The kernel has not noted it
  // for a datagram that came before the socket was adopted, such as the one that has activated this process.
  const address destination(std::bit_cast<ip>(info.ipi_addr), port);
  const address own(std::bit_cast<ip>(info.ipi_spec_dst), port);
  return destination.is_multicast() || (own.is_any() && is_unicast(destination)) ? destination : own;
}

address arrival_address(const in6_pktinfo& info, std::uint16_t port) noexcept {
  return {std::bit_cast<std::array<std::uint8_t, 16>>(info.ipi6_addr), port,
          IN6_IS_ADDR_LINKLOCAL(&info.ipi6_addr) ? info.ipi6_ifindex : 0};
}

}  // namespace

system_result<std::size_t> udp_input::receive(int socket) {
  char* const room = room_.prepare(0).data();
  for (std::size_t i = 0; i < most_packets; ++i) {
    parts_[i] = {.iov_base = room + i * stride, .iov_len = stride};
    headers_[i].msg_hdr = {.msg_name = peers_[i].get(),
                           .msg_namelen = peers_[i].size,
                           .msg_iov = &parts_[i],
                           .msg_iovlen = 1,
                           .msg_control = &controls_[i],
                           .msg_controllen = sizeof controls_[i],
                           .msg_flags = 0};
  }
  const auto count =
      system_call(recvmmsg, socket, headers_.data(), unsigned{most_packets}, MSG_DONTWAIT, nullptr);
  if (!count) return std::unexpected(count.error());
  return static_cast<std::size_t>(*count);
}

udp_input::packet udp_input::at(std::size_t index, const address& bound) {
  mmsghdr& header = headers_[index];
  packet found{.data = {static_cast<const char*>(parts_[index].iov_base), header.msg_len},
               .datagram_size = header.msg_len,
               .peer = peers_[index].to_address(),
               .local = bound};
  for_each_control(header.msg_hdr, [&](const control_message& control) {
    if (control.is(SOL_UDP, UDP_GRO) && control.get<int>() > 0) {
      found.datagram_size = control.get<unsigned>();
    } else if (control.is(IPPROTO_IP, IP_PKTINFO)) {
      found.local = arrival_address(control.get<in_pktinfo>(), bound.port());
    } else if (control.is(IPPROTO_IPV6, IPV6_PKTINFO) && found.peer.kind() == address::family::ipv6) {
      found.local = arrival_address(control.get<in6_pktinfo>(), bound.port());
    }
  });
  return found;
}

bool udp_output::add(const outgoing_datagram& next) noexcept {
  if (part_count_ == parts_.size()) return false;
  if (!continues_run(next)) {
    if (packet_count_ == most_packets) return false;
    begin_packet(next);
  }
  msghdr& header = headers_[packet_count_ - 1].msg_hdr;
  if (++header.msg_iovlen == 2) {
    add_control(header, SOL_UDP, UDP_SEGMENT, bytes_of(static_cast<std::uint16_t>(run_start_.data.size())));
  }
  parts_[part_count_++] = {.iov_base = const_cast<char*>(next.data.data()), .iov_len = next.data.size()};
  run_bytes_ += next.data.size();
  return true;
}

/// The kernel cuts a packet into pieces of one size, so only the last may be shorter, and none empty.
bool udp_output::continues_run(const outgoing_datagram& next) const noexcept {
  const std::size_t size = run_start_.data.size();
  if (next.data.empty() || next.data.size() > size || size > largest_in_run_) return false;
  const std::size_t length = headers_[packet_count_ - 1].msg_hdr.msg_iovlen;
  return run_bytes_ == length * size && length < longest_run &&
         run_bytes_ + next.data.size() <= most_bytes_in_run &&
         (is_connected_ || (*next.peer == *run_start_.peer && *next.local == *run_start_.local));
}

void udp_output::begin_packet(const outgoing_datagram& first) noexcept {
  const std::size_t index = packet_count_++;
  msghdr& header = headers_[index].msg_hdr;
  header = {};
  header.msg_iov = &parts_[part_count_];
  header.msg_control = &controls_[index];
  run_start_ = first;
  run_bytes_ = 0;
  if (is_connected_) return;
  peers_[index] = kernel_address(*first.peer);
  header.msg_name = peers_[index].get();
  header.msg_namelen = peers_[index].size;
  if (bound_.is_any()) choose_source(header, first);
}

void udp_output::choose_source(msghdr& header, const outgoing_datagram& first) const noexcept {
  const address& from = *first.local;
  // With another port, it has come in on another socket and is being forwarded.
  if (from.kind() != first.peer->kind() || from.port() != bound_.port() || from.is_multicast()) return;
  if (from.kind() == address::family::ipv4) {
    in_pktinfo info{};
    std::memcpy(&info.ipi_spec_dst, from.ip().data(), sizeof info.ipi_spec_dst);
    add_control(header, IPPROTO_IP, IP_PKTINFO, bytes_of(info));
  } else {
    in6_pktinfo info{.ipi6_addr = {}, .ipi6_ifindex = from.scope()};
    std::memcpy(&info.ipi6_addr, from.ip().data(), sizeof info.ipi6_addr);
    add_control(header, IPPROTO_IPV6, IPV6_PKTINFO, bytes_of(info));
  }
}

system_result<std::size_t> udp_output::send(int socket) noexcept {
  const auto packets =
      system_call(sendmmsg, socket, headers_.data(), static_cast<unsigned>(packet_count_), send_flags);
  if (!packets) return std::unexpected(packets.error());
  const msghdr& last = headers_[static_cast<std::size_t>(*packets) - 1].msg_hdr;
  return static_cast<std::size_t>(last.msg_iov - parts_.data()) + last.msg_iovlen;
}

}  // namespace sluice::detail
