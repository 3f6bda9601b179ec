#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <sluice/base/descriptor.hpp>
#include <sluice/base/time.hpp>
#include <sluice/buffer/chain.hpp>
#include <sluice/loop/loop_options.hpp>

#include "base/system_call.hpp"

namespace sluice::detail {

class watch_set;

/// The most that one channel reads in a turn, and the most that it sends. More would keep the others waiting,
/// and would not stay in the cache.
inline constexpr std::size_t turn_share = std::size_t{256} << 10;

/// From this size on, keeping a read or a send in the cache gains more than batching its system call.
inline constexpr std::size_t bulk_size = std::size_t{32} << 10;

class stream_events {
 public:
  virtual void on_received(bytes data) = 0;

  /// The peer's FIN, or an error. No input follows.
  virtual void on_input_end(system_result<void> how) = 0;

  virtual void on_sent(system_result<std::size_t> sent) = 0;
  virtual void on_writable() = 0;

  /// Comes in place of a read while the stream only announces input. Returns whether more may be there.
  virtual bool on_readable() = 0;

  /// The descriptor is closed, and no kernel operation refers to the owner's memory.
  virtual void on_closed() = 0;

 protected:
  ~stream_events() = default;
};

class acceptor_events {
 public:
  /// A connection is non-blocking and closed on exec. After an error, accepting goes on unless it is stopped.
  virtual void on_accepted(system_result<descriptor> connection) = 0;
  virtual void on_closed() = 0;

 protected:
  ~acceptor_events() = default;
};

/// A socket that a poller drives. The poller calls its owner only from `dispatch`.
template <class Events>
class polled_socket {
 public:
  using events = Events;

  /// Input is off until this turns it on. What the kernel has already handed over still arrives after a stop.
  virtual void set_receiving(bool on) = 0;

  /// Ends with `on_closed`, which also ends this object. Until then, only an acceptor has other events: the
  /// connections that have left the backlog, or would be stranded there.
  virtual void close() = 0;

  int number() const noexcept { return socket_.get(); }

 protected:
  polled_socket(descriptor socket, Events& owner) noexcept : owner_(owner), socket_(std::move(socket)) {}
  ~polled_socket() = default;

  Events& owner() const noexcept { return owner_; }
  void close_descriptor() noexcept { socket_ = {}; }

 private:
  Events& owner_;
  descriptor socket_;  // Last, so that a poller's flags fit in the padding behind it.
};

/// A listening socket.
using acceptor = polled_socket<acceptor_events>;

/// A connected socket.
class stream : public polled_socket<stream_events> {
 public:
  /// Makes one attempt at sending from the front of `data`. Either the outcome is returned, or it comes
  /// through `on_sent`, and the bytes must stay where they are until then. After an outcome of 0,
  /// `on_writable` says when to try again.
  virtual std::optional<system_result<std::size_t>> send(const chain& data) = 0;

  /// Asks for `on_writable`, after a send of the owner's own has found the socket full.
  virtual system_result<void> await_room() = 0;

  /// Whether the owner reads the socket itself. Input that the kernel has handed over still comes first.
  virtual void set_announcing(bool on) = 0;

  /// For such an owner: whether it must read on after a read that did not fill its room.
  virtual bool short_reads_may_leave_more() const noexcept { return false; }

 protected:
  using polled_socket::polled_socket;
  ~stream() = default;
};

/// Where a loop sleeps. All but `wake` is for the loop's thread.
class waiter {
 public:
  virtual ~waiter() = default;

  /// Called once on the loop's thread, before anything else there.
  virtual void start() {}

  /// Whether `dispatch` has something to do that the kernel will not announce.
  virtual bool has_work() const noexcept { return false; }

  /// Returns when there is something to dispatch, on `wake`, or after the timeout. It may return sooner.
  virtual void wait(duration timeout) = 0;

  /// Delivers what `wait` found. Returns whether any of it was real work.
  virtual bool dispatch() = 0;

  /// While it has some, the loop asks it every few seconds to give back what a burst made resident.
  virtual bool has_idle_memory() const noexcept { return false; }
  virtual void release_idle_memory() {}

  /// Ends the current `wait`, or else the next one.
  virtual void wake() noexcept = 0;
};

/// A waiter that does I/O. It is cut at the level of streams, not readiness, so that io_uring can work its
/// own way.
class poller : public waiter {
 public:
  virtual poller_kind kind() const noexcept = 0;

  /// A descriptor that is readable when `wait` would return, or -1 if there is none.
  virtual int number() const noexcept { return -1; }

  virtual system_result<stream*> open_stream(descriptor socket, stream::events& owner) = 0;
  virtual system_result<acceptor*> open_acceptor(descriptor socket, acceptor::events& owner) = 0;

  /// Drops kernel registrations that can no longer be removed one by one.
  virtual void rebuild() = 0;
};

/// These throw if the kernel refuses. Both also dispatch `watches`.
std::unique_ptr<poller> make_epoll_poller(watch_set& watches);
std::unique_ptr<poller> make_uring_poller(watch_set& watches, const io_uring_options& options);

}  // namespace sluice::detail
