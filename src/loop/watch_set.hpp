#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "loop/epoll/epoll_set.hpp"
#include "loop/watcher.hpp"

namespace sluice::detail {

/// A loop's watches on the kernel.
///
/// They have an epoll instance to themselves, which either poller watches as one descriptor. One that was
/// closed too early can leave a registration that nothing removes, and then only this instance has to be
/// replaced.
class watch_set final : public watcher {
 public:
  std::uint64_t add(int watched, readiness interest, callback on_ready) override;
  void change(std::uint64_t key, readiness interest) override;
  void remove(std::uint64_t key) noexcept override;
  void close() override;

  // For the poller.
  int number() const noexcept { return epoll_->number(); }
  bool dispatch();
  void rebuild();

 private:
  struct watch {
    std::uint64_t key;  // A serial number above the descriptor, to tell apart reuses of one descriptor.
    readiness interest;
    callback on_ready;
  };

  std::shared_ptr<watch> find(std::uint64_t key) const;
  bool refresh(const watch& known) const;

  std::recursive_mutex mutex_;  // Held during callbacks, so that none runs after `remove` returns.
  std::optional<epoll_set> epoll_{std::in_place};
  std::unordered_map<int, std::shared_ptr<watch>> watches_;
  std::uint32_t last_serial_ = 0;
};

}  // namespace sluice::detail
