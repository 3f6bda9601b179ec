#pragma once

#include <sluice/buffer/buffer.hpp>

#include "loop/gathered_send.hpp"
#include "loop/poller.hpp"

namespace sluice::detail {

/// Reads and sends that are system calls of their own, for all of a loop's streams. They share one block,
/// which so stays in the cache.
class direct_io {
 public:
  /// No bytes means the end of input.
  system_result<bytes> receive(int socket) {
    input_.clear();  // When no slice of the block is left, reads start at its front again.
    if (input_.room() < turn_share) input_ = buffer(2 * turn_share);
    const auto count = system_call(recv, socket, input_.prepare(turn_share).data(), turn_share, 0);
    if (!count) return std::unexpected(count.error());
    input_.commit(static_cast<std::size_t>(*count));
    return input_.take(input_.size());
  }

  system_result<std::size_t> send(int socket, const chain& data) {
    if (const bytes* whole = data.if_contiguous()) {
      return as_bytes_sent(
          system_call(::send, socket, whole->data(), std::min(whole->size(), turn_share), send_flags));
    }
    return as_bytes_sent(system_call(sendmsg, socket, parts_.describe(data, turn_share), send_flags));
  }

 private:
  buffer input_;
  gathered_send parts_;
};

}  // namespace sluice::detail
