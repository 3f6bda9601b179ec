#pragma once

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>

#include <sluice/buffer/chain.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

inline constexpr int send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;

/// The front of a chain as the argument of `sendmsg`. It is written for each send, so it shares no cache
/// line.
class alignas(64) gathered_send {
 public:
  msghdr* describe(const chain& data, std::size_t most = chain::npos) {
    const std::size_t available = std::min(data.part_count(), parts_.size());
    std::size_t count = 0;
    for (; count < available && most != 0; ++count) {
      const std::string_view part = data.part(count).view().substr(0, most);
      parts_[count] = {.iov_base = const_cast<char*>(part.data()), .iov_len = part.size()};
      most -= part.size();
    }
    header_ = {};
    header_.msg_iov = parts_.data();
    header_.msg_iovlen = count;
    return &header_;
  }

 private:
  msghdr header_{};
  std::array<iovec, 64> parts_{};
};

/// A full socket is no error: it took nothing.
inline system_result<std::size_t> as_bytes_sent(system_result<ssize_t> outcome) {
  if (outcome) return static_cast<std::size_t>(*outcome);
  if (outcome.error() == std::errc::resource_unavailable_try_again) return 0;
  return std::unexpected(outcome.error());
}

}  // namespace sluice::detail
