#pragma once

#include <array>
#include <span>
#include <vector>

#include "loop/direct_io.hpp"
#include "loop/epoll/epoll_set.hpp"
#include "loop/poller.hpp"
#include "loop/wake_event.hpp"

namespace sluice::detail {

class epoll_poller;

/// What an epoll event points to.
class epoll_target {
 public:
  /// `events` is 0 on a visit that was asked for with `revisit`.
  virtual void on_ready(std::uint32_t events) = 0;

 protected:
  explicit epoll_target(epoll_poller& poller) noexcept : poller_(poller) {}
  ~epoll_target() = default;

  epoll_poller& poller() const noexcept { return poller_; }

 private:
  epoll_poller& poller_;
};

class epoll_poller final : public poller {
 public:
  explicit epoll_poller(watch_set& watches);

  bool has_work() const noexcept override { return !revisits_.empty(); }
  void wait(duration timeout) override;
  bool dispatch() override;
  bool has_idle_memory() const noexcept override { return direct_.has_block(); }
  void release_idle_memory() override { direct_.release_block(); }
  void wake() noexcept override { wake_.signal(); }

  poller_kind kind() const noexcept override { return poller_kind::epoll; }
  int number() const noexcept override { return epoll_.number(); }
  system_result<stream*> open_stream(descriptor socket, stream::events& owner) override;
  system_result<acceptor*> open_acceptor(descriptor socket, acceptor::events& owner) override;
  void rebuild() override;

  // For its sockets.

  const epoll_set& set() const noexcept { return epoll_; }
  direct_io& direct() noexcept { return direct_; }

  /// Visits `target` after the kernel's current batch of events, or without sleeping in the next turn.
  void revisit(epoll_target& target) { revisits_.push_back(&target); }

 private:
  void watch_the_watches();

  watch_set& watches_;
  epoll_set epoll_;
  wake_event wake_;
  std::array<epoll_event, 256> event_room_{};
  std::span<epoll_event> events_;
  std::vector<epoll_target*> revisits_;
  std::vector<epoll_target*> visiting_;
  direct_io direct_;
};

}  // namespace sluice::detail
