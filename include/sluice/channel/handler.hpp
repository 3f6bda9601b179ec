#pragma once

#include <sluice/channel/context.hpp>
#include <sluice/channel/detail/routes.hpp>

namespace sluice {

/// What every handler can be told. Derive from `reader`, `writer` and `observer`, in any mix, to get
/// messages.
///
/// A handler sees: added, active, reads and read complete, input closed, inactive, removed. These calls reach
/// each handler by themselves, and need no forwarding. An exception from any of them becomes an error event.
class handler {
 public:
  virtual ~handler() = default;

  virtual void on_added(context& /*ctx*/) {}

  /// The channel is connected, and any handshake before this handler is done. A handler that is added later
  /// gets this right after `on_added`.
  virtual void on_active(context& /*ctx*/) {}

  /// The end of a batch of reads.
  virtual void on_read_complete(context& /*ctx*/) {}

  /// The peer has sent FIN. Once the replies are out and no `work_token` is left, the channel closes.
  virtual void on_input_closed(context& /*ctx*/) {}

  /// `ctx.is_writable()` has changed with the size of the queue. It can come from inside a `write`.
  virtual void on_writability_changed(context& /*ctx*/) {}

  /// The loops are shutting down. The channel closes after this call, or once no `work_token` is left. One
  /// that was accepted a moment ago, or is in the middle of a message, first gets a short grace.
  virtual void on_shutdown(context& /*ctx*/) {}

  /// The socket is closed.
  virtual void on_inactive(context& /*ctx*/) {}

  /// The last call. `ctx` must not be used after it.
  virtual void on_removed(context& /*ctx*/) {}

  /// An earlier handler has begun a handshake, as for STARTTLS. One that keeps input gives it to
  /// `ctx.unread`.
  virtual void on_input_recalled(context& /*ctx*/) {}

  /// An override handles the error, unless it calls `ctx.pass_error`. An error that passes the last handler
  /// is logged and fails the channel.
  virtual void on_error(context& ctx, const error& failure) { ctx.pass_error(failure); }

  // These two go from tail to head, as writes do.

  /// A handler that holds writes back writes them now. This also comes before a close and before a removal.
  virtual void on_flush(context& /*ctx*/) {}

  /// The output is about to end cleanly: the last chance to write. A channel that fails skips this.
  virtual void on_output_closing(context& /*ctx*/) {}

  /// Whether each `bytes` that this handler passes on is a whole frame, and not a piece of a stream.
  virtual bool emits_frames() const noexcept { return false; }

  /// How many bytes of an unfinished message this handler holds. A graceful shutdown waits while that grows.
  virtual std::size_t partial_input() const noexcept { return 0; }

 protected:
  handler() = default;
  handler(const handler&) = default;
  handler& operator=(const handler&) = default;
};

/// A further base, as `public virtual per_channel`, for a handler that keeps the state of one channel. Adding
/// it by `std::shared_ptr` while it is in a pipeline then throws, before two channels can mix their data.
struct [[gnu::visibility("default")]] per_channel {};

namespace detail {

/// Lets a handler that is known only by a pointer say which types it declared.
template <class Way>
class route_source : public virtual handler {
 public:
  virtual const route* routes(Way way) const = 0;
};

// Each of these is a chain of single bases, so that a handler has one table pointer however many types it
// declares.

template <class Message, class... Rest>
class reads : public reads<Rest...> {
 public:
  using reads<Rest...>::on_read;
  virtual void on_read(context& ctx, Message message) = 0;
};
template <class Message>
class reads<Message> : public route_source<inbound> {
 public:
  virtual void on_read(context& ctx, Message message) = 0;
};

template <class Message, class... Rest>
class writes : public writes<Rest...> {
 public:
  using writes<Rest...>::on_write;
  virtual void on_write(context& ctx, Message message) = 0;
};
template <class Message>
class writes<Message> : public route_source<outbound> {
 public:
  virtual void on_write(context& ctx, Message message) = 0;
};

template <class Event, class... Rest>
class observes : public observes<Rest...> {
 public:
  using observes<Rest...>::on_event;
  virtual void on_event(context& ctx, const Event& event) = 0;
};
template <class Event>
class observes<Event> : public route_source<sideways> {
 public:
  virtual void on_event(context& ctx, const Event& event) = 0;
};

}  // namespace detail

/// Takes inbound messages of exactly these types, in `on_read(context&, Message)`. Others skip it, unless
/// `any_message` is among the types. A message ends here unless the handler calls `ctx.pass`.
///
/// Here and in `writer`, a type given as `Message&&` arrives as that, which spares a move.
template <class... Messages>
class reader : public detail::reads<Messages...> {
  static_assert(!((detail::is_byte_view<std::decay_t<Messages>> ||
                   std::same_as<std::decay_t<Messages>, buffer>) ||
                  ...),
                "input comes as sluice::bytes, or behind a string_decoder as std::string");

 public:
  using declared_reads = detail::declared<reader, detail::inbound, Messages...>;

 private:
  const detail::route* routes(detail::inbound /*way*/) const final { return declared_reads::by_pointer(); }
};

/// Takes outbound messages of exactly these types, in `on_write(context&, Message)`, and sends on the result
/// with `ctx.write`. If it throws, the write fails.
///
/// A `writer<chain>` that only puts a few bytes around each write may also have a member
/// `char* frame_in_place(std::string_view body, char* out) noexcept`. Where it is the last writer, small
/// writes then go straight into the queue: it writes the frame at `out`, which has room for the body and 16
/// bytes, and returns the frame's end, or null to get this write in `on_write` after all.
///
/// One that only puts a turn's writes side by side may have a member `buffer* gathering() noexcept`. Where it
/// is the first writer, small writes go straight into the room of that buffer, unless it is null.
template <class... Messages>
class writer : public detail::writes<Messages...> {
  static_assert(!(detail::written_as_chain<std::decay_t<Messages>> || ...),
                "text, buffers and bytes are all written as a sluice::chain: derive from writer<chain>");
  static_assert(!(std::same_as<std::decay_t<Messages>, file> || ...),
                "a file is written as a sluice::source");

 public:
  using declared_writes = detail::declared<writer, detail::outbound, Messages...>;

 private:
  const detail::route* routes(detail::outbound /*way*/) const final { return declared_writes::by_pointer(); }
};

/// Is told of user events of exactly these types, in `on_event(context&, const Event&)`. An event goes on to
/// later observers by itself, and need not have any.
template <class... Events>
class observer : public detail::observes<Events...> {
 public:
  using declared_events = detail::declared<observer, detail::sideways, Events...>;

 private:
  const detail::route* routes(detail::sideways /*way*/) const final { return declared_events::by_pointer(); }
};

}  // namespace sluice
