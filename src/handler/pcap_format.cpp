#include "handler/pcap_format.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;

/// Each is acknowledged at once and is smaller than the window, which so is never full.
constexpr u16 largest_segment = 32 * 1024;
constexpr u16 window = 0xffff;

constexpr u8 fin = 0x01;
constexpr u8 syn = 0x02;
constexpr u8 reset = 0x04;
constexpr u8 push = 0x08;
constexpr u8 ack = 0x10;

/// An IP packet, apart from its payload.
struct envelope {
  const address& from;
  const address& to;
  u8 protocol;
  std::chrono::nanoseconds unix_time;
};

buffer& write_ips(buffer& out, const envelope& packet) {
  return out.write(std::as_bytes(packet.from.ip())).write(std::as_bytes(packet.to.ip()));
}

/// RFC 1071. Only the last part may have an odd size.
u16 checksum(std::initializer_list<std::string_view> parts) {
  std::uint64_t sum = 0;
  for (const std::string_view part : parts) {
    for (std::size_t i = 0; i < part.size(); ++i)
      sum += u32{static_cast<u8>(part[i])} << (i % 2 == 0 ? 8 : 0);
  }
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return static_cast<u16>(~sum);
}

/// For TCP and UDP. The pseudo-header of IPv6 has these fields wider, which gives the same sum.
u16 transport_checksum(const envelope& packet, const buffer& payload) {
  buffer pseudo_header;
  write_ips(pseudo_header, packet).write<u16>(packet.protocol).write_unsigned(payload.size(), 2);
  return checksum({pseudo_header.view(), payload.view()});
}

buffer ip_header(const envelope& packet, std::size_t payload_size) {
  constexpr u8 hop_limit = 64;
  buffer header;
  if (packet.from.kind() == address::family::ipv6) {
    header.write<u32>(6U << 28)
        .write_unsigned(payload_size, 2)
        .write<u8>(packet.protocol)
        .write<u8>(hop_limit);
    return std::move(write_ips(header, packet));
  }
  constexpr u16 version_and_length = 0x4500;
  constexpr u32 dont_fragment = 0x4000;
  constexpr std::size_t checksum_offset = 10;
  header.write<u16>(version_and_length).write_unsigned(20 + payload_size, 2).write<u32>(dont_fragment);
  write_ips(header.write<u8>(hop_limit).write<u8>(packet.protocol).write<u16>(0), packet);
  header.set<u16>(checksum_offset, checksum({header.view()}));
  return header;
}

void write_packet(buffer& out, const envelope& packet, const buffer& payload) {
  const buffer header = ip_header(packet, payload.size());
  const auto size = static_cast<u32>(header.size() + payload.size());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(packet.unix_time);
  out.write<u32>(static_cast<u32>(seconds.count()));
  out.write<u32>(static_cast<u32>((packet.unix_time - seconds).count()));
  out.write<u32>(size).write<u32>(size).write(header).write(payload);
}

void write_segment(buffer& out, const envelope& packet, u8 flags, u32 sequence, u32 acknowledged,
                   std::string_view data = {}) {
  constexpr std::size_t checksum_offset = 16;
  const bool has_options = (flags & syn) != 0;
  const u8 header_words = has_options ? 7 : 5;
  buffer segment;
  segment.write<u16>(packet.from.port()).write<u16>(packet.to.port());
  segment.write<u32>(sequence).write<u32>(acknowledged);
  segment.write<u8>(static_cast<u8>(header_words << 4)).write<u8>(flags).write<u16>(window).write<u32>(0);
  if (has_options) {
    constexpr u16 segment_size_option = 0x0204;
    constexpr u32 padded_sack_option = 0x01010402;
    segment.write<u16>(segment_size_option).write<u16>(largest_segment).write<u32>(padded_sack_option);
  }
  segment.write(data);
  segment.set<u16>(checksum_offset, transport_checksum(packet, segment));
  write_packet(out, packet, segment);
}

}  // namespace

void write_pcap_header(buffer& out) {
  constexpr u32 magic_for_nanoseconds = 0xa1b23c4d;
  constexpr u32 version_2_4 = 0x00020004;
  constexpr u32 largest_packet = 256 * 1024;
  constexpr u32 link_type_raw_ip = 101;
  out.write<u32>(magic_for_nanoseconds).write<u32>(version_2_4).write<std::uint64_t>(0);
  out.write<u32>(largest_packet).write<u32>(link_type_raw_ip);
}

bool write_next_packets(buffer& out, tcp_transfer& transfer) {
  constexpr u8 tcp = 6;
  const envelope there{transfer.from, transfer.to, tcp, transfer.unix_time};
  const envelope back{transfer.to, transfer.from, tcp, transfer.unix_time};
  u32& ours = transfer.sequence;
  const u32 theirs = transfer.acknowledged;

  switch (transfer.what) {
    case tcp_transfer::kind::syn:
      write_segment(out, there, syn, ours++, 0);
      write_segment(out, back, syn | ack, theirs - 1, ours);
      write_segment(out, there, ack, ours, theirs);
      return false;
    case tcp_transfer::kind::reset: write_segment(out, there, reset | ack, ours, theirs); return false;
    case tcp_transfer::kind::fin: write_segment(out, there, fin | ack, ours++, theirs); break;
    case tcp_transfer::kind::data:
      const bytes part =
          transfer.data.take(std::min<std::size_t>(transfer.data.size(), largest_segment)).flatten();
      write_segment(out, there, push | ack, ours, theirs, part.view());
      ours += static_cast<u32>(part.size());
  }
  write_segment(out, back, ack, theirs, ours);
  return !transfer.data.empty();
}

}  // namespace sluice::detail
