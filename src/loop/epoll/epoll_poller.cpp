#include "loop/epoll/epoll_poller.hpp"

#include <algorithm>
#include <limits>

#include "loop/watch_set.hpp"

namespace sluice::detail {

std::unique_ptr<poller> make_epoll_poller(watch_set& watches) {
  return std::make_unique<epoll_poller>(watches);
}

epoll_poller::epoll_poller(watch_set& watches) : watches_(watches) {
  value_or_throw(epoll_.add(wake_.number(), EPOLLIN | EPOLLET, {.ptr = &wake_}), "watch an eventfd");
  watch_the_watches();
}

void epoll_poller::wait(duration timeout) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  // epoll waits 24 days at most. A longer wait takes several turns.
  const auto limit = static_cast<int>(std::min<std::int64_t>(milliseconds, std::numeric_limits<int>::max()));
  events_ = epoll_.wait(event_room_, timeout == duration::max() ? -1 : limit);
}

bool epoll_poller::dispatch() {
  bool worked = !revisits_.empty();
  for (const epoll_event& event : std::exchange(events_, {})) {
    if (event.data.ptr == &watches_) {
      worked |= watches_.dispatch();
    } else if (event.data.ptr != &wake_) {
      static_cast<epoll_target*>(event.data.ptr)->on_ready(event.events);
      worked = true;
    }
  }
  visiting_.swap(revisits_);
  for (epoll_target* target : visiting_) target->on_ready(0);
  visiting_.clear();
  return worked;
}

void epoll_poller::rebuild() {
  watches_.rebuild();  // Closing the old instance also ends its registration here.
  watch_the_watches();
}

void epoll_poller::watch_the_watches() {
  value_or_throw(epoll_.add(watches_.number(), EPOLLIN, {.ptr = &watches_}), "watch an epoll instance");
}

}  // namespace sluice::detail
