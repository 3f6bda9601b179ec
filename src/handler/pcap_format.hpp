#pragma once

// The pcap format, and the IP and TCP headers in it.

#include <chrono>
#include <cstdint>

#include <sluice/base/address.hpp>
#include <sluice/buffer/chain.hpp>

namespace sluice::detail {

/// What one end of a connection says at one time: any amount of data, or a flag.
struct tcp_transfer {
  enum class kind : std::uint8_t { syn, data, fin, reset };

  kind what;
  address from;
  address to;  ///< Of the same family.
  std::uint32_t sequence;
  std::uint32_t acknowledged;  ///< The other end's next sequence number.
  chain data = {};
  std::chrono::nanoseconds unix_time = {};
};

void write_pcap_header(buffer& out);

/// Writes the transfer's next segment and the other end's answer. Returns whether more is left.
bool write_next_packets(buffer& out, tcp_transfer& transfer);

}  // namespace sluice::detail
