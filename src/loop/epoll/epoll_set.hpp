#pragma once

#include <sys/epoll.h>

#include <cstdint>
#include <span>

#include <sluice/base/descriptor.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

/// An epoll instance.
class epoll_set {
 public:
  int number() const noexcept { return epoll_.get(); }

  system_result<int> add(int watched, std::uint32_t events, epoll_data_t data) const {
    return control(EPOLL_CTL_ADD, watched, {.events = events, .data = data});
  }
  system_result<int> change(int watched, std::uint32_t events, epoll_data_t data) const {
    return control(EPOLL_CTL_MOD, watched, {.events = events, .data = data});
  }
  void remove(int watched) const { (void)control(EPOLL_CTL_DEL, watched, {}); }

  /// A signal ends the wait with no events, so that the caller works out its timeout again.
  std::span<epoll_event> wait(std::span<epoll_event> room, int milliseconds) const {
    const int count = epoll_wait(number(), room.data(), static_cast<int>(room.size()), milliseconds);
    return room.first(count < 0 ? 0 : static_cast<std::size_t>(count));
  }

 private:
  system_result<int> control(int operation, int watched, epoll_event event) const {
    return system_call(epoll_ctl, number(), operation, watched, &event);
  }

  descriptor epoll_{value_or_throw(system_call(epoll_create1, EPOLL_CLOEXEC), "create an epoll instance")};
};

}  // namespace sluice::detail
