#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include <sluice/loop/executor.hpp>
#include <sluice/loop/loop_options.hpp>

namespace sluice {

class loop_group;

/// What a descriptor is watched for, or is ready for. An error or a hang-up counts as ready.
struct readiness {
  bool readable = false;
  bool writable = false;
};

/// Keeps a descriptor watched until it is cancelled or dropped. Do either before closing the descriptor.
class descriptor_watch {
 public:
  descriptor_watch() noexcept = default;
  descriptor_watch(descriptor_watch&&) noexcept = default;
  descriptor_watch& operator=(descriptor_watch&& other) noexcept;
  ~descriptor_watch() { cancel(); }

  void change(readiness interest);

  /// The callback is not called after this returns. On another thread, it waits for a call that is under way.
  void cancel() noexcept;

 private:
  friend class event_loop;
  descriptor_watch(detail::loop_core& loop, std::uint64_t key) noexcept : loop_(loop), key_(key) {}

  detail::counted<detail::loop_core> loop_;
  std::uint64_t key_ = 0;
};

/// An executor that also does I/O. Channels live on one for life.
class event_loop : public executor {
 public:
  /// The event loop that the calling thread is running, or null.
  static event_loop* current() noexcept;

  /// Null for a loop that belongs to no group.
  loop_group* parent() const noexcept;

  /// The poller that it uses.
  poller_kind poller() const noexcept;

  /// Calls `on_ready` on this loop in every turn in which the descriptor is ready. Any thread may call this.
  /// It throws if the descriptor cannot be polled, or is watched here already.
  [[nodiscard]] descriptor_watch watch(int descriptor, readiness interest,
                                       std::move_only_function<void(readiness)> on_ready);

 protected:
  event_loop() = default;
  ~event_loop() = default;
};

}  // namespace sluice
