#pragma once

// A pool's hooks, in the form that `pool_core` takes.

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <sluice/bootstrap/detail/pool_core.hpp>

namespace sluice::detail {

template <class Session>
Session default_session([[maybe_unused]] pipeline& handlers, const std::string& /*key*/) {
  Session session = Session();
  if constexpr (requires { session.handler(); }) handlers.add(session.handler());
  return session;
}

template <class Session>
using session_step = std::function<future<void>(const channel&, Session&)>;

template <class Session>
session_step<any_session> erased(session_step<Session> hook) {
  if (!hook) return {};
  return [hook = std::move(hook)](const channel& connection, any_session& session) {
    return hook(connection, *static_cast<Session*>(session.get()));
  };
}

template <class Session>
pool_hooks<any_session> erased(pool_hooks<Session> hooks) {
  if constexpr (std::default_initializable<Session>) {
    if (!hooks.make_session) hooks.make_session = default_session<Session>;
  }
  if (!hooks.make_session) {
    throw error(std::errc::invalid_argument, "make a pool", "this session needs the hook make_session");
  }
  return {.make_session =
              [make = std::move(hooks.make_session)](pipeline& handlers, const std::string& key) {
                return std::make_shared<Session>(make(handlers, key));
              },
          .connect = std::move(hooks.connect),
          .prepare = erased(std::move(hooks.prepare)),
          .check = erased(std::move(hooks.check))};
}

}  // namespace sluice::detail
