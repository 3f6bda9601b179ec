#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/buffer/bytes.hpp>
#include <sluice/transport/unix_socket.hpp>

namespace sluice {

/// What a datagram socket reads and writes. A connected one also takes text and bytes, and sends each write
/// as one datagram.
struct [[gnu::visibility("default")]] datagram {
  /// One that was read has its memory to itself, so it is fine to keep.
  bytes data = {};

  /// Where it came from, or is to go. A connected socket needs none.
  address peer = {};

  /// Where it arrived: one of this host's addresses, or a multicast group. A socket that is bound to every
  /// interface sends from here.
  address local = {};

  /// Only on a unix socket.
  std::vector<descriptor> descriptors = {};

  /// To the sender, and from the address that the sender used, without which a connected sender ignores it.
  datagram reply(bytes answer) const { return {.data = std::move(answer), .peer = peer, .local = local}; }
  datagram reply(std::string_view answer) const { return reply(bytes::copy_of(answer)); }

  std::size_t size_hint() const noexcept {
    return data.size() + descriptors.size() * sluice::descriptors::size_hint_of_one;
  }
};

}  // namespace sluice
