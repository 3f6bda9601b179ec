#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/channel/message.hpp>
#include <sluice/loop/future.hpp>
#include <sluice/loop/timer.hpp>

#include "channel/handler_timers.hpp"
#include "channel/held_input.hpp"
#include "channel/inbox.hpp"
#include "channel/largest_message.hpp"
#include "channel/parcel_queue.hpp"
#include "channel/write_budget.hpp"
#include "channel/write_tracker.hpp"

namespace sluice::detail {

/// The executor that a channel uses among those of a group.
struct chosen_worker {
  const scheduler* among;
  counted<loop_core> worker;
};

class pacer;

struct placed_pacer {
  context* ctx;
  pacer* handler;
};

struct attribute_value {
  const void* key;
  std::shared_ptr<const void> value = {};
};

struct address_pair {
  address local;
  address remote;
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

/// Which writes of offloaded handlers a channel that is ending still waits for. Those that it gives up would
/// follow a hole.
enum class awaited_writes : std::uint8_t { all, encoded, none };

/// The state that most channels never need. It is made on first use, so an idle connection does not pay for
/// it.
struct channel_extras {
  void drop_attributes() {
    std::vector<attribute_value> dropped;  // Declared first, so that their destructors run with no lock held.
    const std::scoped_lock lock(mutex);
    dropped.swap(attributes);
  }

  void give_up_on_handlers() noexcept {
    awaits_handlers = false;
    awaited = awaited_writes::none;
  }

  // Shared with other threads.

  std::mutex mutex;
  detail::inbox inbox;
  std::vector<attribute_value> attributes;
  std::unique_ptr<const address_pair> addresses;  ///< Set at most once.
  lazy_promise writable;
  lazy_promise closed;
  lazy_promise input_closed;
  lazy_promise handshakes;

  std::atomic<std::size_t> held_in_handlers = 0;
  std::atomic<unsigned> holds = 0;
  std::atomic<unsigned> inserts_from_afar = 0;
  std::atomic<unsigned> pauses = 0;
  std::atomic<unsigned> work = 0;
  std::atomic<bool> awaits_work = false;
  largest_message largest;
  parcel_queue parcels;

  // The loop's own.

  std::optional<error> failure;     ///< Why the channel ends badly. Other threads read it once it is closed.
  std::optional<error> unreported;  ///< For the handlers, once they can be called.
  std::optional<error> broken_by;   ///< A socket error that waits until the input before it is delivered.
  bool write_failed = false;

  held_input held;
  unsigned suspensions = 0;
  write_budget::account budget_share;
  handler_timers timers;
  std::vector<chosen_worker> workers;
  std::vector<placed_pacer> pacers;
  bool awaits_handlers = false;  ///< The output is ending, but a handler may still write.
  awaited_writes awaited = awaited_writes::all;
  bool has_ending_in_inbox = false;  ///< A write that came from there has ended the output.

  std::shared_ptr<write_tracker>
      tracking;  ///< The write that is going through the handlers, if it is tracked.
  std::list<std::shared_ptr<write_tracker>> trackers;       ///< Those in the write queue, oldest first.
  std::list<std::shared_ptr<write_tracker>> trackers_away;  ///< Those that an offloaded handler has.

  sluice::channel splice_target;
  const context* splice_joiner = nullptr;

  timer work_timer;
  timer close_timer;  ///< While the channel is live, the grace that a shutdown gives it.
  time_point last_progress;
  time_point last_input;
  std::size_t outstanding = 0;    ///< While closing, what was unsent or unacknowledged at the last look.
  std::size_t partial_input = 0;  ///< In a shutdown, what the handlers held at the last look.
};

}  // namespace sluice::detail
