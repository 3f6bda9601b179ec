#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <sluice/base/address.hpp>
#include <sluice/base/detail/counted.hpp>
#include <sluice/channel/detail/conversions.hpp>
#include <sluice/channel/tracked_write.hpp>
#include <sluice/loop/event_loop.hpp>

namespace sluice {

class pipeline;
class read_pause;
class work_token;
class write_hold;

namespace detail {
class channel_core;
template <void (*End)(channel_core&) noexcept>
class channel_claim;
void retain(channel_core& core) noexcept;
void release(channel_core& core) noexcept;
}  // namespace detail

enum class channel_state : std::uint8_t {
  open,     ///< It reads and writes, though either direction may have ended.
  closing,  ///< It takes no more writes and delivers no more input.
  closed,   ///< Its socket is closed and its handlers are gone.
};

/// Names a value of type `T` that any channel can carry. Declare it once, with static storage.
template <class T>
class attribute {
 public:
  attribute() = default;
  attribute(const attribute&) = delete;
  attribute& operator=(const attribute&) = delete;
  ~attribute() = default;
};

/// A handle to a connection or a listener.
///
/// It is safe to copy, keep and call from any thread, also after the channel has closed. Writes, flushes and
/// closes take effect in the order in which the program made them. Dropping a handle closes nothing.
class channel {
 public:
  /// Refers to no channel. It can only be tested, compared and assigned.
  channel() noexcept = default;
  explicit channel(detail::channel_core& core) noexcept : core_(core) {}

  explicit operator bool() const noexcept { return static_cast<bool>(core_); }
  bool operator==(const channel&) const = default;

  /// Unique in the process, or in a simulation.
  std::uint64_t id() const noexcept;
  event_loop& loop() const noexcept;
  address local_address() const noexcept;
  address remote_address() const noexcept;

  /// For a connection that came through a proxy: from now on the two above give these. Throws if it has been
  /// called before.
  void set_addresses(address local, address remote) const;

  /// The connection that this channel is a stream of, or else an empty handle. A stream has its parent's
  /// addresses, and finds its attributes too.
  channel parent() const noexcept;

  /// Such as "channel 7 (127.0.0.1:7878 - 127.0.0.1:50112)".
  std::string to_string() const;

  channel_state state() const noexcept;
  bool is_open() const noexcept { return state() == channel_state::open; }

  /// False above the high water mark, until the queue falls below the low one, and when writes are refused.
  bool is_writable() const noexcept;
  std::size_t queued_bytes() const noexcept;

  /// What the socket has given and taken so far. A message that is no stream of bytes counts by its size
  /// hint.
  std::uint64_t received_bytes() const noexcept;
  std::uint64_t sent_bytes() const noexcept;

  /// What was sent, less what the peer has not acknowledged, so it shows a slow reader behind a large socket
  /// buffer. It asks the system, and only the channel's loop can: elsewhere it is `sent_bytes`.
  std::uint64_t acknowledged_bytes() const;

  /// Completes when the channel is writable, or with an error when it never will be again. A thread that
  /// produces output can wait for this; a handler has `on_writability_changed`.
  future<void> writable() const;

  sluice::pipeline& pipeline() const noexcept;

  /// Sends a message through all the handlers, from the tail. No flush is needed.
  template <class Message>
  void write(Message&& message) const {
    detail::write_with(
        std::forward<Message>(message), [this](std::string_view text) { return write_text(text); },
        [this](detail::message_ref outbound) { write_any(outbound); });
  }

  /// The same, for a message that is of no use once the channel is closing, such as news for a subscriber. It
  /// is then dropped, and that is no error.
  template <class Message>
  void write_if_open(Message&& message) const {
    auto&& outbound = detail::as_outbound(std::forward<Message>(message));
    write_any_if_open(detail::refer_to(outbound));
  }

  /// A write that reports its progress and its end, and is followed by a flush. It can be cancelled until the
  /// end of this turn, and for as long after that as the socket is busy with earlier writes, unless a flush
  /// or a close comes.
  template <class Message>
  tracked_write write_tracked(Message&& message, progress_listener on_progress = {}) const {
    auto&& outbound = detail::as_outbound(std::forward<Message>(message));
    return write_any_tracked(detail::refer_to(outbound), std::move(on_progress));
  }

  /// Nothing is sent while any hold exists, and then it all goes together. A close overrides holds.
  [[nodiscard]] write_hold hold_writes() const;

  /// Makes handlers that hold writes back emit them.
  void flush() const;

  /// Sends what is queued, then FIN, and goes on reading. The channel closes after the peer's FIN.
  void shutdown_output() const;

  /// Sends what is queued, then FIN, and discards input until the peer closes.
  void close() const;

  /// Sends what is queued and ends with a reset, so that the peer cannot take the stream for a whole one.
  void fail(const error& cause) const;

  /// Drops what is queued and resets the connection at once.
  void abort() const;

  /// Completes when the channel is closed: with the cause, unless it closed cleanly.
  future<void> closed() const;

  /// No message is delivered while any pause exists.
  [[nodiscard]] read_pause pause_reading() const;

  /// Overrides `channel_options::pause_when_unwritable`.
  void set_pause_when_unwritable(bool on) const;

  /// Marks a reply that will come later. The peer's FIN and a graceful shutdown wait for it.
  [[nodiscard]] work_token begin_work() const;

  /// Tells every `observer` of that type.
  template <class Event>
  void pass_event(Event event) const {
    pass_any_event(detail::refer_to(event));
  }

  /// Attributes last until the channel has closed and the listeners of `closed()` on its loop have run.
  template <class T>
  void set(const attribute<T>& key, std::type_identity_t<T> value) const {
    set_attribute(&key, std::make_shared<const T>(std::move(value)));
  }

  template <class T>
  std::optional<T> get(const attribute<T>& key) const {
    const std::shared_ptr<const void> value = get_attribute(&key);
    return value ? std::optional<T>(*static_cast<const T*>(value.get())) : std::nullopt;
  }

 private:
  friend class detail::channel_core;
  template <void (*)(detail::channel_core&) noexcept>
  friend class detail::channel_claim;

  template <class Claim>
  Claim claim() const {
    Claim made;
    made.channel_ = *this;
    return made;
  }

  detail::channel_core& core() const noexcept;
  void write_any(detail::message_ref message) const;
  void write_any_if_open(detail::message_ref message) const;
  bool write_text(std::string_view text) const;
  tracked_write write_any_tracked(detail::message_ref message, progress_listener on_progress) const;
  void pass_any_event(detail::message_ref event) const;
  void set_attribute(const void* key, std::shared_ptr<const void> value) const;
  std::shared_ptr<const void> get_attribute(const void* key) const;

  detail::counted<detail::channel_core> core_;
};

namespace detail {

/// A claim on a channel that ends when it is released or dropped, on any thread.
template <void (*End)(channel_core&) noexcept>
class channel_claim {
 public:
  channel_claim() noexcept = default;
  channel_claim(channel_claim&&) noexcept = default;
  channel_claim& operator=(channel_claim&& other) noexcept {
    channel_claim replaced(std::move(other));
    std::swap(channel_, replaced.channel_);
    return *this;
  }
  ~channel_claim() { release(); }

  explicit operator bool() const noexcept { return static_cast<bool>(channel_); }
  const sluice::channel& channel() const noexcept { return channel_; }

  void release() noexcept {
    if (const sluice::channel claimed = std::exchange(channel_, {})) End(claimed.core());
  }

 private:
  friend class sluice::channel;

  sluice::channel channel_;
};

void end_pause(channel_core& core) noexcept;
void end_hold(channel_core& core) noexcept;
void end_work(channel_core& core) noexcept;

}  // namespace detail

/// Keeps a channel's reading paused until it is released or dropped.
class read_pause : public detail::channel_claim<detail::end_pause> {};

/// Keeps a channel from sending until it is released or dropped.
class write_hold : public detail::channel_claim<detail::end_hold> {};

/// Work in progress on a channel, until it is released or dropped. Write the reply first.
class work_token : public detail::channel_claim<detail::end_work> {
 public:
  /// Completes when the peer's FIN has passed the handlers, or with an error if the channel closes without
  /// one.
  future<void> input_closed() const;

  /// Whether it is too late for a reply. `channel().closed()` says why.
  bool is_cancelled() const noexcept { return !channel().is_open(); }
};

}  // namespace sluice

template <>
struct std::hash<sluice::channel> {
  std::size_t operator()(const sluice::channel& any) const noexcept { return any ? any.id() : 0; }
};
