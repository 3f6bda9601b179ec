#include "loop/watch_set.hpp"

#include <array>

#include "loop/run_task.hpp"

namespace sluice::detail {
namespace {

int descriptor_in(std::uint64_t key) { return static_cast<int>(static_cast<std::uint32_t>(key)); }

std::uint32_t events_for(readiness interest) {
  // epoll reports a hang-up unasked, which would spin a watch that is asking for nothing.
  if (!interest.readable && !interest.writable) return EPOLLONESHOT;
  return (interest.readable ? EPOLLIN : 0U) | (interest.writable ? EPOLLOUT : 0U);
}

}  // namespace

std::uint64_t watch_set::add(int watched, readiness interest, callback on_ready) {
  const std::scoped_lock lock(mutex_);
  const std::string doing = "watch descriptor " + std::to_string(watched);
  if (!epoll_) throw error(errc::stopped, doing);
  const std::uint64_t key = (std::uint64_t{++last_serial_} << 32) | static_cast<std::uint32_t>(watched);
  value_or_throw(epoll_->add(watched, events_for(interest), {.u64 = key}), doing);
  watches_[watched] = std::make_shared<watch>(key, interest, std::move(on_ready));
  return key;
}

void watch_set::change(std::uint64_t key, readiness interest) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = find(key)) {
    known->interest = interest;
    refresh(*known);
  }
}

void watch_set::remove(std::uint64_t key) noexcept {
  const std::scoped_lock lock(mutex_);
  if (const auto known = find(key)) {
    epoll_->remove(descriptor_in(key));
    watches_.erase(descriptor_in(key));
  }
}

bool watch_set::dispatch() {
  const std::scoped_lock lock(mutex_);
  std::array<epoll_event, 64> room{};
  bool called_any = false;
  for (const epoll_event& event : epoll_->wait(room, 0)) {
    const auto known = find(event.data.u64);
    if (!known) continue;
    const bool broken = (event.events & (EPOLLERR | EPOLLHUP)) != 0;
    const readiness ready{.readable = known->interest.readable && (broken || (event.events & EPOLLIN) != 0),
                          .writable = known->interest.writable && (broken || (event.events & EPOLLOUT) != 0)};
    // The refresh fails if the number has been closed or now names another file, which the callback must not
    // use.
    if ((!ready.readable && !ready.writable) || !refresh(*known)) continue;
    run_task("a descriptor's callback", [&] { known->on_ready(ready); });
    called_any = true;
  }
  return called_any;
}

void watch_set::rebuild() {
  const std::scoped_lock lock(mutex_);
  epoll_set fresh;
  std::vector<std::shared_ptr<watch>> dropped;  // Their callbacks may own other watches, so they end last.
  std::erase_if(watches_, [&](const auto& entry) {
    const auto& [watched, known] = entry;
    if (refresh(*known) && fresh.add(watched, events_for(known->interest), {.u64 = known->key})) return false;
    dropped.push_back(known);
    return true;
  });
  epoll_ = std::move(fresh);
}

void watch_set::close() {
  const std::scoped_lock lock(mutex_);
  const auto dropped = std::exchange(watches_, {});
  epoll_.reset();
}

std::shared_ptr<watch_set::watch> watch_set::find(std::uint64_t key) const {
  const auto found = watches_.find(descriptor_in(key));
  return found != watches_.end() && found->second->key == key ? found->second : nullptr;
}

bool watch_set::refresh(const watch& known) const {
  return epoll_->change(descriptor_in(known.key), events_for(known.interest), {.u64 = known.key}).has_value();
}

}  // namespace sluice::detail
