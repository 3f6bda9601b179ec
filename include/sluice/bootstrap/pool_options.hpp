#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

#include <sluice/bootstrap/client_bootstrap.hpp>

namespace sluice {

/// The bounds and times of a `pool`. In a `keyed_pool`, the bounds are for each key.
struct pool_options {
  /// Those that are leased, idle or being made. One stops counting when it begins to close.
  std::size_t max_connections = 16;

  /// How many acquires may wait because all connections are taken. The next fails with `errc::queue_full`.
  std::size_t max_waiters = 1024;

  /// It covers the wait, the connect and the health check.
  duration acquire_timeout = std::chrono::seconds(30);

  /// A connection that nobody has leased for this long is closed. With 0, none is kept.
  duration idle_timeout = std::chrono::seconds(60);

  /// If not 0, a connection of this age is not leased again, so that clients follow changes in the DNS.
  duration max_age = {};

  /// The hook `check` runs on a connection that has been idle for this long, and fails after its timeout.
  duration check_after = std::chrono::seconds(1);
  duration check_timeout = std::chrono::seconds(5);

  /// Gives each of the bootstrap's loops connections and bounds of its own, as a proxy wants. An acquire on
  /// one of them then gets a connection on that loop, and shares no lock with other threads. Otherwise one
  /// loop has all connections of a key.
  bool per_loop = false;
};

/// For a pool whose connections need no state beside their channels.
struct no_session {};

/// What a pool does with its connections. All are optional, and run on the connection's loop, so
/// several may run at once.
template <class Session>
struct pool_hooks {
  /// Makes a connection's session, and adds its handlers behind the bootstrap's. By default it is
  /// `Session()`, and its `handler()` is added if it has one, as a `caller` does.
  std::function<Session(pipeline& handlers, const std::string& key)> make_session = {};

  /// Connects with `bootstrap`, for a key that is more than a host and a port.
  std::function<future<channel>(const client_bootstrap& bootstrap, const std::string& key)> connect = {};

  /// Runs before a connection's first lease, for example to log in. Its failure is the acquire's.
  std::function<future<void>(const channel& connection, Session& session)> prepare = {};

  /// The health check. If it fails, the connection is closed and the acquire gets another.
  std::function<future<void>(const channel& connection, Session& session)> check = {};
};

}  // namespace sluice
