#pragma once

// The arguments of one `recvmmsg` and of one `sendmmsg`. They live on the stack, and only what is used of
// them is written.

#include <netinet/in.h>

#include <array>

#include "base/kernel_address.hpp"
#include "transport/datagram/datagram_driver.hpp"
#include "transport/sockets/control_messages.hpp"

namespace sluice::detail {

/// Packets from one system call. Each holds one datagram, or a run of them that the kernel has joined.
class udp_input {
 public:
  static constexpr std::size_t most_packets = 31;

  struct packet {
    std::string_view data;
    std::size_t datagram_size;  ///< The last of a run may be shorter.
    address peer;
    address local;
  };

  /// Returns how many packets came.
  system_result<std::size_t> receive(int socket);

  /// `bound` is the socket's own address.
  packet at(std::size_t index, const address& bound);

 private:
  /// Room for any packet, and a little more, so that their starts do not compete for one set of the cache.
  static constexpr std::size_t stride = (std::size_t{64} << 10) + 192;

  // The block is the pool's again after the batch, and only the pages that packets reach are ever touched.
  buffer room_{most_packets * stride};
  std::array<mmsghdr, most_packets> headers_;
  std::array<iovec, most_packets> parts_;
  std::array<kernel_address, most_packets> peers_;
  std::array<control_room<256>, most_packets> controls_;
};

/// Datagrams for one system call. A run to one peer becomes one packet, which the kernel or the network card
/// cuts up again.
class udp_output {
 public:
  /// Only datagrams up to `largest_in_run` form runs. A connected socket's packets name no peer.
  udp_output(const address& bound, bool is_connected, std::size_t largest_in_run) noexcept
      : bound_(bound), is_connected_(is_connected), largest_in_run_(largest_in_run) {}

  /// Returns false if there is no room for it.
  bool add(const outgoing_datagram& next) noexcept;

  /// Returns how many datagrams were sent. An error is that of the first packet.
  system_result<std::size_t> send(int socket) noexcept;

  bool starts_with_run() const noexcept { return headers_[0].msg_hdr.msg_iovlen > 1; }

 private:
  static constexpr std::size_t most_packets = 64;

  bool continues_run(const outgoing_datagram& next) const noexcept;
  void begin_packet(const outgoing_datagram& first) noexcept;
  void choose_source(msghdr& header, const outgoing_datagram& first) const noexcept;

  const address& bound_;
  bool is_connected_;
  std::size_t largest_in_run_;
  outgoing_datagram run_start_{};
  std::size_t run_bytes_ = 0;
  std::size_t packet_count_ = 0;
  std::size_t part_count_ = 0;
  std::array<mmsghdr, most_packets> headers_;
  std::array<kernel_address, most_packets> peers_;
  std::array<control_room<CMSG_SPACE(sizeof(in6_pktinfo)) + CMSG_SPACE(sizeof(std::uint16_t))>, most_packets>
      controls_;
  std::array<iovec, 512> parts_;
};

}  // namespace sluice::detail
