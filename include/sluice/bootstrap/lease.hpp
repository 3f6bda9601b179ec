#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/bootstrap/pool_options.hpp>
#include <sluice/buffer/pooled_memory.hpp>

namespace sluice {

namespace detail {

struct pooled_connection;

template <class Session, class Request, class Reply>
Request request_taken_by(future<Reply> (Session::*call)(Request) const);
template <class Session, class Request, class Reply>
Request request_taken_by(future<Reply> (Session::*call)(Request));

/// A request waits for its connection as this type, so a view or a pointer that converts to it cannot dangle.
template <class Session>
using request_of = std::remove_cvref_t<decltype(request_taken_by(&Session::call))>;

/// The part of a lease that does not depend on its session's type.
class lease_core {
 public:
  lease_core() noexcept = default;
  explicit lease_core(std::shared_ptr<pooled_connection> leased) noexcept : leased_(std::move(leased)) {}
  lease_core(lease_core&&) noexcept = default;
  lease_core& operator=(lease_core&& other) noexcept;
  ~lease_core() { give_back(); }

  explicit operator bool() const noexcept { return leased_ != nullptr; }

  const sluice::channel& connection() const noexcept;
  void* session() const noexcept;

  void set_in_exchange(bool on) noexcept { is_in_exchange_ = on; }
  void note_call(future_core& reply);
  void give_back() noexcept;

 private:
  std::shared_ptr<pooled_connection> leased_;
  std::vector<counted<future_core>, pool_allocator<counted<future_core>>> calls_;
  bool is_in_exchange_ = false;
};

}  // namespace detail

/// The sole use of one of a pool's connections. It can move to any thread, and goes back when it is dropped.
///
/// The pool keeps the connection only if no exchange can be under way, so that the next user never reads a
/// reply to this one. That is so if every `call` has had its reply, and any use of `channel` or `session` was
/// followed by `release`. Otherwise, as after an exception, a timeout or a cancel, the connection fails.
template <class Session = no_session>
class lease {
 public:
  /// Holds nothing. It can only be tested and assigned.
  lease() noexcept = default;
  explicit lease(detail::lease_core core) noexcept : core_(std::move(core)) {}

  explicit operator bool() const noexcept { return static_cast<bool>(core_); }

  /// The `call` of a session such as a `caller`. Keep the lease until the reply has come.
  template <class Calling = Session, class... More>
  [[nodiscard]] auto call(detail::request_of<Calling> request, More... more) {
    auto reply = static_cast<Session*>(core_.session())->call(std::move(request), std::move(more)...);
    core_.note_call(detail::future_access::state_of(reply));
    return reply;
  }

  // These two begin an exchange whose end only you can know.

  sluice::channel channel() noexcept {
    core_.set_in_exchange(true);
    return core_.connection();
  }

  Session& session() noexcept {
    core_.set_in_exchange(true);
    return *static_cast<Session*>(core_.session());
  }

  /// Says that the exchange is over, and gives the connection back.
  void release() noexcept {
    core_.set_in_exchange(false);
    core_.give_back();
  }

 private:
  detail::lease_core core_;
};

}  // namespace sluice
