#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <sluice/base/address.hpp>
#include <sluice/channel/channel.hpp>
#include <sluice/channel/pipeline.hpp>

namespace sluice {

namespace detail {
class driven_channel;
class parcel_queue;
}  // namespace detail

/// How a driver tells its channel what has happened. It is for the channel's loop. A task may keep a copy,
/// which does nothing once the channel has closed.
class driver_link {
 public:
  /// Refers to no channel, and can only be assigned.
  driver_link() noexcept = default;
  explicit driver_link(detail::driven_channel& core) noexcept;

  const sluice::channel& channel() const noexcept { return keeps_alive_; }
  event_loop& loop() const noexcept;

  /// These two call handlers, so use them from a task or a watch, and not from inside one of the driver's own
  /// methods. A stream gives `bytes`. What comes while receiving is off waits in order.
  template <class Message>
  void receive(Message&& message) const {
    auto&& inbound = detail::as_inbound(std::forward<Message>(message));
    receive_any(detail::refer_to(inbound));
  }
  void end_batch() const;

  /// The peer's FIN. It calls handlers too.
  void end_input() const;

  /// An error that the channel survives if a handler takes it. It calls handlers too.
  void report(const error& failure) const;

  /// No input follows, and the channel ends with this error once the earlier input is delivered.
  void fail(const error& cause) const;

  /// The same at once, and what waits in either direction is dropped.
  void abort(const error& cause) const;

  /// What `closed()` will give, as far as is known.
  result<void> outcome() const;

  /// From inside `intercept`: has a part of that message take the way of a write that has passed the
  /// handlers.
  template <class Message>
  void write(Message&& message) const {
    auto&& outbound = detail::as_outbound(std::forward<Message>(message));
    write_any(detail::refer_to(outbound));
  }

  /// How many bytes wait for `send`.
  std::uint64_t unsent() const noexcept;

  /// There is room again, after a send that took nothing.
  void resume_sending() const;

  /// For a driver that `closes_later`, once: its close is over. With a cause, the channel has not ended well.
  void finish_close(const result<void>& outcome = {}) const;

 private:
  void receive_any(detail::message_ref message) const;
  void write_any(detail::message_ref message) const;

  detail::driven_channel* core_ = nullptr;
  sluice::channel keeps_alive_;
};

/// The messages that wait for a driver, oldest first.
class outgoing_messages {
 public:
  explicit outgoing_messages(detail::parcel_queue& queue) noexcept : queue_(&queue) {}

  /// Null past the last. The driver may move from one that it then pops.
  const any_message* at(std::size_t index) const noexcept;

  /// The oldest has been sent.
  void pop();

  /// The oldest cannot be sent, though later ones may. Its write fails with this error.
  void drop(const error& cause);

 private:
  detail::parcel_queue* queue_;
};

struct driver_traits {
  address local = {};
  address remote = {};

  /// False for what serves many peers, as a datagram socket does. A close then waits for no FIN, and an error
  /// that no handler takes is only logged.
  bool is_connection = true;

  /// The driver lives on after `close`, and the channel is not closed, until it calls `finish_close`.
  bool closes_later = false;
};

/// The transport of a kind of channel of your own. The channel adds the pipeline, the write queue,
/// backpressure and the life cycle. Give one to a bootstrap's `adopt`, or to `open_child`.
///
/// All calls but `traits` come on the channel's loop, and the driver is destroyed there after `close`. If
/// `start` or a send throws, the channel ends with that error. After `broken_pipe` or `connection_reset` it
/// first waits for `end_input` or `fail`, since what the peer sent before may still matter.
class channel_driver {
 public:
  channel_driver() = default;
  channel_driver(const channel_driver&) = delete;
  channel_driver& operator=(const channel_driver&) = delete;
  virtual ~channel_driver() = default;

  /// Asked once, before `start`.
  virtual driver_traits traits() const { return {}; }

  /// Receiving is off at first.
  virtual void start(driver_link link) = 0;
  virtual void set_receiving(bool on) noexcept = 0;

  /// Takes bytes from the front, and returns how many. After 0, call `resume_sending` when there is room.
  virtual std::size_t send(const chain& data);

  /// Sees a write that has passed the handlers, and returns true if it has dealt with it there and then,
  /// ahead of what is queued. If it throws, the write fails. Small writes that join queued bytes may not be
  /// shown.
  virtual bool intercept(const any_message& /*message*/) { return false; }

  /// Whether a write that has passed the handlers goes to `send_messages` as it is. Other `chain`s run
  /// together into a stream for `send`, files are read into `chain`s, and any other message is an error.
  virtual bool takes(const any_message& /*message*/) const noexcept { return false; }

  /// Sends as many as it can. After none, call `resume_sending` when there is room.
  virtual void send_messages(outgoing_messages /*waiting*/) {}

  /// All output has been sent, and has ended cleanly.
  virtual void send_fin() noexcept {}

  /// How much has been sent that a reset could still destroy. A channel that fails waits for none to be left.
  virtual std::size_t unacknowledged() const noexcept { return 0; }

  /// With a reset, the peer must learn that the stream was cut. Without, this implies `send_fin`.
  virtual void close(bool /*with_reset*/) noexcept {}

  /// While it is, a graceful shutdown tells the handlers, but leaves the close to the end of the input.
  virtual bool is_busy() const noexcept { return false; }

  /// For `get_socket_option`, if there is one.
  virtual int descriptor_number() const noexcept { return -1; }
};

/// Opens a channel for one stream of the connection that `parent` is in, on its loop and with its options. It
/// is active on return, or else is failing with what was thrown. The driver must end it if the connection
/// ends.
void open_child(context& parent, std::unique_ptr<channel_driver> driver, const pipeline_builder& build);

}  // namespace sluice
