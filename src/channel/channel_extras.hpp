#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <sluice/channel/message.hpp>
#include <sluice/loop/future.hpp>
#include <sluice/loop/timer.hpp>

#include "channel/held_input.hpp"
#include "channel/largest_message.hpp"
#include "channel/write_budget.hpp"

namespace sluice::detail {

class channel_core;
using channel_call = std::move_only_function<void(channel_core&)>;

/// A write, or a `channel_call`, that waits for the loop.
struct inbox_entry {
  stored_message message;
  std::size_t charge = 0;
  std::optional<context*> start = {};  ///< Where a write begins, if not at the tail.
};

struct attribute_value {
  const void* key;
  std::shared_ptr<const void> value = {};
};

/// The promises for one event. Each caller gets a future of its own, so that a cancel affects nobody else.
struct lazy_promise {
  future<void> get_future(executor& home) {
    if (waiting.size() == waiting.capacity()) {
      std::erase_if(waiting, [](const promise<void>& each) { return each.is_done(); });
      waiting.reserve(2 * waiting.size());
    }
    return waiting.emplace_back(&home).get_future();
  }

  std::vector<promise<void>> waiting;
};

/// The state that most channels never need. It is made on first use, so an idle connection does not pay for
/// it.
struct channel_extras {
  void drop_attributes() {
    std::vector<attribute_value> dropped;  // Declared first, so that their destructors run with no lock held.
    const std::scoped_lock lock(mutex);
    dropped.swap(attributes);
  }

  // Shared with other threads.

  std::mutex mutex;
  std::vector<inbox_entry> inbox;  ///< Writes and calls from other threads, in order.
  std::size_t largest_in_inbox = 0;
  std::vector<attribute_value> attributes;
  lazy_promise writable;
  lazy_promise closed;
  lazy_promise input_closed;

  std::atomic<std::size_t> unqueued_bytes = 0;  ///< Output in the inbox or held in handlers.
  std::atomic<bool> inbox_overflowed = false;
  std::atomic<bool> inbox_made_unwritable = false;
  std::atomic<unsigned> pauses = 0;
  std::atomic<unsigned> work = 0;
  std::atomic<bool> awaits_work = false;
  largest_message largest;

  // The loop's own.

  std::optional<error> failure;     ///< Why the channel ends badly. Other threads read it once it is closed.
  std::optional<error> unreported;  ///< For the handlers, once they can be called.
  std::optional<error> broken_by;   ///< A socket error that waits until the input before it is delivered.
  bool write_failed = false;

  std::vector<inbox_entry> taken;  ///< What the loop is working through, from the inbox.
  held_input held;
  unsigned suspensions = 0;
  write_budget::account budget_share;
  std::vector<std::pair<context*, timer>> handler_timers;

  timer work_timer;
  time_point last_output;

  timer close_timer;
  time_point last_progress;
  time_point last_input;
  std::size_t outstanding = 0;  ///< While closing, what was unsent or unacknowledged at the last look.
};

}  // namespace sluice::detail
