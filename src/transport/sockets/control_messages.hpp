#pragma once

// What `sendmsg` and `recvmsg` carry beside the bytes.

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <span>

namespace sluice::detail {

template <std::size_t Size>
struct control_room {
  alignas(cmsghdr) std::array<std::byte, Size> space;
};

/// `header.msg_control` must have room for it behind those that are there.
inline void add_control(msghdr& header, int level, int type, std::span<const std::byte> value) noexcept {
  auto* const added =
      reinterpret_cast<cmsghdr*>(static_cast<std::byte*>(header.msg_control) + header.msg_controllen);
  std::memset(added, 0, CMSG_SPACE(value.size()));
  added->cmsg_len = CMSG_LEN(value.size());
  added->cmsg_level = level;
  added->cmsg_type = type;
  std::memcpy(CMSG_DATA(added), value.data(), value.size());
  header.msg_controllen += CMSG_SPACE(value.size());
}

template <class T>
std::span<const std::byte> bytes_of(const T& value) noexcept {
  return std::as_bytes(std::span(&value, 1));
}

struct control_message {
  bool is(int wanted_level, int wanted_type) const noexcept {
    return level == wanted_level && type == wanted_type;
  }

  template <class T>
  std::size_t count() const noexcept {
    return value.size() / sizeof(T);
  }

  /// Zeros if the kernel had no room for it.
  template <class T>
  T get(std::size_t index = 0) const noexcept {
    T found{};
    if (index < count<T>()) std::memcpy(&found, &value[index * sizeof(T)], sizeof(T));
    return found;
  }

  int level;
  int type;
  std::span<const std::byte> value;
};

template <class Visit>
void for_each_control(msghdr& header, Visit visit) {
  for (cmsghdr* each = CMSG_FIRSTHDR(&header); each != nullptr; each = CMSG_NXTHDR(&header, each)) {
    visit(control_message{
        .level = each->cmsg_level,
        .type = each->cmsg_type,
        .value = {reinterpret_cast<const std::byte*>(CMSG_DATA(each)), each->cmsg_len - CMSG_LEN(0)}});
  }
}

}  // namespace sluice::detail
