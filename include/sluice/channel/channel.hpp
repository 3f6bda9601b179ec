#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <sluice/base/address.hpp>
#include <sluice/base/counted.hpp>
#include <sluice/channel/conversions.hpp>
#include <sluice/loop/event_loop.hpp>

namespace sluice {

class pipeline;
class read_pause;
class work_token;

namespace detail {
class channel_core;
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

  /// Unique in the process.
  std::uint64_t id() const noexcept;
  event_loop& loop() const noexcept;
  address local_address() const noexcept;
  address remote_address() const noexcept;

  /// Such as "channel 7 (127.0.0.1:7878 - 127.0.0.1:50112)".
  std::string to_string() const;

  channel_state state() const noexcept;
  bool is_open() const noexcept { return state() == channel_state::open; }

  /// False above the high water mark, until the queue falls below the low one, and when writes are refused.
  bool is_writable() const noexcept;
  std::size_t queued_bytes() const noexcept;

  /// Completes when the channel is writable, or with an error when it never will be again. A thread that
  /// produces output can wait for this; a handler has `on_writability_changed`.
  future<void> writable() const;

  /// Only for the channel's loop.
  sluice::pipeline& pipeline() const noexcept;

  /// Sends a message through all the handlers, from the tail. No flush is needed.
  template <class Message>
  void write(Message&& message) const {
    auto&& outbound = detail::as_outbound(std::forward<Message>(message));
    write_any(detail::refer_to(outbound));
  }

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

  detail::channel_core& core() const noexcept;
  void write_any(detail::message_ref message) const;
  void pass_any_event(detail::message_ref event) const;
  void set_attribute(const void* key, std::shared_ptr<const void> value) const;
  std::shared_ptr<const void> get_attribute(const void* key) const;

  detail::counted<detail::channel_core> core_;
};

/// Keeps a channel's reading paused until it is released or dropped, on any thread.
class read_pause {
 public:
  read_pause() noexcept = default;
  read_pause(read_pause&&) noexcept = default;
  read_pause& operator=(read_pause&& other) noexcept;
  ~read_pause() { release(); }

  explicit operator bool() const noexcept { return static_cast<bool>(channel_); }
  void release() noexcept;

 private:
  friend class channel;
  explicit read_pause(channel paused) noexcept : channel_(std::move(paused)) {}

  channel channel_;
};

/// Work in progress on a channel, until it is released or dropped, on any thread. Write the reply first.
class work_token {
 public:
  work_token() noexcept = default;
  work_token(work_token&&) noexcept = default;
  work_token& operator=(work_token&& other) noexcept;
  ~work_token() { release(); }

  explicit operator bool() const noexcept { return static_cast<bool>(channel_); }
  void release() noexcept;

  const sluice::channel& channel() const noexcept { return channel_; }

  /// Completes when the peer's FIN has passed the handlers, or with an error if the channel closes without
  /// one.
  future<void> input_closed() const;

  /// Whether it is too late for a reply. `channel().closed()` says why.
  bool is_cancelled() const noexcept { return !channel_.is_open(); }

 private:
  friend class sluice::channel;
  explicit work_token(sluice::channel busy) noexcept : channel_(std::move(busy)) {}

  sluice::channel channel_;
};

}  // namespace sluice

template <>
struct std::hash<sluice::channel> {
  std::size_t operator()(const sluice::channel& any) const noexcept { return any ? any.id() : 0; }
};
