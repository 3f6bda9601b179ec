#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include <sluice/channel/offload.hpp>

#include "channel/channel_hooks.hpp"
#include "loop/thread_marks.hpp"

namespace sluice::detail {

/// Joins a handler on another executor, the worker, to its stand-in in the pipeline, the bridge.
///
/// The bridge turns all that reaches it into records, which a courier takes to the worker once a turn. What
/// the handler does goes back through the channel's inbox, in one order with every other thread's writes.
/// Walks that must not overtake the handler, such as the peer's FIN or a close, stop at the bridge and go on
/// when they come back.
class offload_link final : public message_gate,
                           public resident,
                           public std::enable_shared_from_this<offload_link> {
 public:
  using worker_call = std::move_only_function<void(offload_link&)>;

  /// What goes to the worker. The first two are input, which waits there while reading is paused.
  enum class job : std::uint8_t { read, input_call, write, event, call };

  offload_link(context& bridge, loop_core& worker, node_pointer handler, const offload_options& options);

  /// From the bridge's context, or from the handler's.
  static offload_link& behind(const context& bridge) noexcept;
  static offload_link& around(const context& offloaded) noexcept;

  /// The one whose handler this thread is calling, or null.
  static offload_link* running() noexcept;

  /// Makes `link`, which may be null, the running one for as long as it lives.
  class running_scope {
   public:
    explicit running_scope(offload_link* link) noexcept
        : outer_(std::exchange(this_thread_marks.offloaded_handler, link)) {}
    running_scope(const running_scope&) = delete;
    running_scope& operator=(const running_scope&) = delete;
    ~running_scope() { this_thread_marks.offloaded_handler = outer_; }

   private:
    resident* outer_;
  };

  channel_core& core() const noexcept { return *core_; }
  loop_core& worker() const noexcept { return *loop_; }
  context& offloaded() const noexcept { return *handler_; }

  // On the channel's loop (offload_bridge.cpp).

  /// Null once it has left the pipeline.
  context* bridge() const noexcept { return bridge_; }
  bool is_busy() const noexcept { return waiting_charge_ != 0; }
  void send(job kind, message_ref message);
  void send_call(job kind, worker_call call);
  void send_hook(hook what);
  void recall_input();
  bool is_recalling_input() const noexcept { return recalls_away_ != 0; }
  void send_error(const error& failure);
  bool has_error() const noexcept { return errors_away_ != 0; }
  std::size_t partial_input() const noexcept { return partial_input_.load(std::memory_order_relaxed); }
  void carry(outbound_walk walk);
  void wake_if_unpaused();
  void begin_draining();

  /// Returns false if the bridge may go at once. Otherwise it goes when all that it has sent is done.
  bool delay_removal();
  void detach();

  /// Where what the handler passes on goes on from: its bridge, or until its removal, what replaces it.
  context* source() const noexcept { return source_ != nullptr ? source_ : bridge_place_; }
  void move_source(const context& from, context* to) noexcept { source_ = source_ == &from ? to : source_; }

  /// For the courier, which calls `receive` on the worker in between.
  message_batch take_outgoing();
  void catch_up();

  // On the worker (offload_worker.cpp).

  void receive(message_batch& batch);
  void write(message_ref message);
  bool write_text(std::string_view text);
  void pass(message_ref message);
  void pass_error(const error& failure) { await_verdict(failure); }

  /// Calls `call` with the bridge's context on the loop, in order, unless the bridge has gone.
  void relay(std::move_only_function<void(context&)> call, bool at_once = false);

  /// No more is read until the loop has caught up with what the handler has asked of it so far.
  void await_verdict(const std::optional<error>& failure = {});
  bool awaits_verdict() const noexcept { return verdicts_awaited_ != 0; }

  /// Awaits a verdict on the handlers that were added from outside this one's calls.
  void notice_inserts();

  void flush_soon();
  void unread(bytes rest);
  void set_suspended(bool on);
  void set_held_bytes(std::size_t count);
  bool may_deliver() const noexcept { return !handler_->is_removed() && !drops_input_ && !is_blocked(); }
  bool reads_frames() const noexcept { return reads_frames_.load(std::memory_order_relaxed); }
  handler_timers& timers() noexcept { return timers_; }
  void remove_handler();

  /// The handler has ended its channel, which the loop does not know yet.
  void note_closed() noexcept { drops_input_ = refuses_writes_ = true; }

 private:
  void note_sent(job kind, std::size_t charge);
  void update_bridge();
  void update_suspension();
  bool later_bridge_has_error() const;

  void run();
  bool is_paused() const noexcept { return !feeds_handshake_ && core_->is_paused_for_workers(); }
  bool is_blocked() const noexcept;
  void perform(message_batch::record& next);
  void read(message_ref message);
  void encode(message_ref message);
  void call_hook(hook what);
  bool wants_flush() const noexcept;
  void call_outbound(const outbound_walk& walk);
  void continue_walk(outbound_walk walk);
  void flush_handler();
  void run_again();
  void leave_worker();
  errand write_kind() const noexcept;
  inbox_ticket ticket(errand kind) const noexcept;
  void drain() override;
  void evict() override;

  const counted<channel_core> core_;
  context* const bridge_place_;  // For labels, which the loop follows only while the bridge is there.
  const offload_options options_;

  // The loop's.
  context* bridge_;
  context* source_;  // Null once all that the handler passed on before its removal has come.
  message_batch outgoing_;
  std::size_t waiting_charge_ = 0;
  std::size_t waiting_write_charge_ = 0;
  std::size_t held_by_handler_ = 0;
  unsigned errors_away_ = 0;
  unsigned recalls_away_ = 0;
  unsigned verdicts_owed_ = 0;
  work_token work_;
  bool is_full_ = false;
  bool is_draining_ = false;

  // From one to the other.
  std::atomic<std::size_t> done_charge_ = 0;
  std::atomic<std::size_t> done_write_charge_ = 0;
  std::atomic<std::size_t> partial_input_ = 0;
  std::atomic<bool> awaits_unpause_ = false;
  std::atomic<bool> feeds_handshake_ = false;  // A pause may be waiting for that, and so must not stop it.
  std::atomic<bool> reads_frames_ = false;

  // The worker's.
  node_pointer handler_;
  std::shared_ptr<offload_link> self_;  // While it is a resident there.
  message_batch incoming_;
  message_batch stalled_;
  std::optional<bytes> unread_;
  handler_timers timers_;
  std::shared_ptr<write_tracker> tracker_;
  std::size_t writes_made_ = 0;
  unsigned inserts_noticed_ = 0;
  unsigned verdicts_awaited_ = 0;  // Errors and edits that may yet end the channel or its input.
  bool is_in_batch_ = false;
  bool has_passed_ = false;
  bool is_writing_ = false;
  errand write_kind_ = errand::offloaded_write;
  bool drops_input_ = false;
  bool input_is_early_ = false;
  bool refuses_writes_ = false;
};

/// Takes the link's outgoing records to its worker at the end of this turn.
void hand_to_courier(std::shared_ptr<offload_link> link);

}  // namespace sluice::detail
