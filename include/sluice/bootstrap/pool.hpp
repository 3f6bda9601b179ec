#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/bootstrap/detail/erased_hooks.hpp>
#include <sluice/bootstrap/detail/pool_core.hpp>
#include <sluice/bootstrap/lease.hpp>
#include <sluice/loop/combinators.hpp>

namespace sluice {

/// Connections to any number of servers, each of which has a `Session`, such as a `caller`. A key is a host
/// and a port, unless the hook `connect` says otherwise, and costs nothing once its connections are gone.
///
/// Any thread may use it, and copies share it. It works until it is closed, its last copy is dropped, or a
/// shutdown has drained the accepted channels.
template <class Session = no_session>
class [[nodiscard]] keyed_pool {
 public:
  /// Throws if an option is invalid. It connects only when it is asked to.
  explicit keyed_pool(const client_bootstrap& bootstrap, const pool_options& options = {},
                      pool_hooks<Session> hooks = {})
      : core_(std::make_shared<detail::pool_core>(bootstrap, options, detail::erased(std::move(hooks)))) {}

  /// The connection that was used last, or else a new one, or else the next to come back. Acquires are served
  /// in order, and can be cancelled. Take the lease with `co_await`, `then` or `get`.
  [[nodiscard]] future<lease<Session>> acquire(std::string_view key) const {
    event_loop& home = core_->home_of(key);
    auto leased = lease_state::make(&home);
    leased->is_operation = true;
    // A lease that was not taken must not stay out for as long as somebody keeps its future.
    leased->undo = [](const result<lease<Session>>& outcome) {
      if (outcome) const_cast<lease<Session>&>(*outcome) = {};
    };
    core_->acquire(home, key, {.state = detail::counted<detail::future_core>(*leased), .fulfil = fulfil});
    return detail::future_access::handle_to<future<lease<Session>>>(std::move(leased));
  }

  /// Acquires, makes one `call`, and gives the lease back when that is over. `more`, such as a timeout, goes
  /// to the session's `call` too.
  template <class Calling = Session, class... More>
  [[nodiscard]] auto call(std::string_view key, detail::request_of<Calling> request, More... more) const {
    return acquire(key).then_at_once(
        [request = std::move(request), ... more = std::move(more)](lease<Calling> leased) mutable {
          auto reply = leased.call(std::move(request), std::move(more)...);
          detail::future_access::state_of(reply).listen(nullptr, [kept = std::move(leased)] {});
          return reply;
        });
  }

  /// Waiting and later acquires fail with `errc::closed`. Idle connections close, and leased ones when they
  /// come back.
  void close() const { core_->close(); }

 private:
  using lease_state = detail::future_state<lease<Session>>;

  static void fulfil(detail::future_core& state, detail::lease_core leased) {
    static_cast<lease_state&>(state).complete(lease<Session>(std::move(leased)));
  }

  std::shared_ptr<const detail::pool_core> core_;
};

/// Connections to one server. It is a `keyed_pool` with one key, and each member does what its namesake there
/// does.
template <class Session = no_session>
class [[nodiscard]] pool {
 public:
  pool(const client_bootstrap& bootstrap, std::string host_and_port, const pool_options& options = {},
       pool_hooks<Session> hooks = {})
      : connections_(bootstrap, options, std::move(hooks)), key_(std::move(host_and_port)) {}

  [[nodiscard]] future<lease<Session>> acquire() const { return connections_.acquire(key_); }

  template <class Calling = Session, class... More>
  [[nodiscard]] auto call(detail::request_of<Calling> request, More... more) const {
    return connections_.call(key_, std::move(request), std::move(more)...);
  }

  void close() const { connections_.close(); }

 private:
  keyed_pool<Session> connections_;
  std::string key_;
};

}  // namespace sluice
