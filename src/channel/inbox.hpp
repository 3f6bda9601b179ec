#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "channel/offload/message_batch.hpp"

namespace sluice::detail {

class channel_core;
using channel_call = std::move_only_function<void(channel_core&)>;

/// What waits in a channel's inbox.
enum class errand : std::uint8_t {
  write,            ///< From the tail.
  write_if_open,    ///< The same, but nobody is told if it comes too late.
  write_at,         ///< From the handler at the label's place. Handlers before it may yet come and go.
  patient_call,     ///< A `channel_call` that writes, and waits for the socket as the next kind does.
  tracked_write,    ///< A `tracked_message`. It stays here, where it can be cancelled, until the socket is
                    ///< ready.
  offloaded_write,  ///< From behind the label's place, which stands for a handler on another thread.
  encoded_write,    ///< The same, but made of earlier writes, so it is no new reply.
  call,             ///< A `channel_call`.

  // These call handlers that read, so they never run from inside another handler's write.
  offloaded_read,
  offloaded_call,
};

/// How far emptying the inbox may go.
enum class inbox_reach : std::uint8_t {
  before_write,  ///< A handler is about to write.
  before_call,   ///< It is about to flush or close, and tracked writes cannot wait any longer.
  all,           ///< No handler is running.
};

/// A channel's writes, flushes and closes that could not take effect at once, in the order in which they were
/// made.
struct inbox {
  std::size_t charge() const noexcept {
    const std::size_t taken = charge_taken.load(std::memory_order_acquire);
    return charge_added.load(std::memory_order_relaxed) - taken;
  }

  bool has_plain_write() const noexcept {
    return plain_writes_added.load(std::memory_order_relaxed) != plain_writes_taken;
  }

  // Written under the channel's mutex.
  message_batch arriving;
  std::size_t largest = 0;
  bool has_task = false;
  std::atomic<std::size_t> charge_added = 0;
  std::atomic<std::size_t> urgent_added = 0;        ///< What must not wait behind a tracked write.
  std::atomic<std::size_t> plain_writes_added = 0;  ///< Those that no offloaded handler made.
  std::atomic<bool> overflowed = false;
  std::atomic<bool> made_unwritable = false;

  // Written by the loop.
  message_batch taken;
  std::atomic<std::size_t> charge_taken = 0;
  std::size_t urgent_taken = 0;
  std::size_t plain_writes_taken = 0;
};

}  // namespace sluice::detail
