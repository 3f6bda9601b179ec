#pragma once

#include <cstdint>
#include <functional>

#include <sluice/loop/event_loop.hpp>

namespace sluice::detail {

/// Keeps the descriptors that a loop watches without owning them. All but `close` is for any thread.
class watcher {
 public:
  using callback = std::move_only_function<void(readiness)>;

  virtual ~watcher() = default;

  /// Returns the key that the next two take.
  virtual std::uint64_t add(int watched, readiness interest, callback on_ready) = 0;
  virtual void change(std::uint64_t key, readiness interest) = 0;
  virtual void remove(std::uint64_t key) noexcept = 0;

  /// Drops every watch, and refuses more.
  virtual void close() = 0;
};

}  // namespace sluice::detail
