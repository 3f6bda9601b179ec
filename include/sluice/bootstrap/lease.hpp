#pragma once

#include <utility>

#include <sluice/bootstrap/detail/lease_core.hpp>
#include <sluice/bootstrap/pool_options.hpp>

namespace sluice {

template <class Session>
class keyed_pool;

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

  explicit operator bool() const noexcept { return static_cast<bool>(core_); }

  /// The `call` of a session such as a `caller`. Keep the lease until the reply has come.
  template <class Calling = Session, class... More>
  [[nodiscard]] auto call(detail::request_of<Calling> request, More... more) {
    auto reply = static_cast<Session*>(core_.session())->call(std::move(request), std::move(more)...);
    core_.note_call(detail::future_access::state_of(reply));
    return reply;
  }

  /// This begins an exchange whose end only you can know, so follow it with `release`.
  sluice::channel channel() noexcept {
    core_.set_in_exchange(true);
    return core_.connection();
  }

  /// So does this.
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
  friend class keyed_pool<Session>;

  explicit lease(detail::lease_core core) noexcept : core_(std::move(core)) {}

  detail::lease_core core_;
};

}  // namespace sluice
