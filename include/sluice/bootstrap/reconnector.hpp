#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include <sluice/bootstrap/client_bootstrap.hpp>

namespace sluice {

namespace detail {
class reconnect_core;
}

/// How a `reconnector` paces its attempts, and when it gives up.
struct reconnect_options {
  /// The pause after the first failure. Each further one multiplies it by `growth`, up to `max_delay`.
  duration first_delay = std::chrono::milliseconds(100);
  duration max_delay = std::chrono::seconds(30);
  double growth = 2;

  /// Up to this share of each pause is left out at random, so that clients do not all come back at once.
  double jitter = 0.5;

  /// A connection that ends sooner counts as a failure, so a server that accepts and closes is spared too.
  /// After one that has lasted, the pauses start again from the first.
  duration stable_after = std::chrono::seconds(10);

  /// If not 0, it stops after this many failures in a row.
  std::size_t max_failures = 0;

  /// Is told why each pause begins and how long it is, on the connection's loop.
  std::function<void(const error& cause, duration pause)> on_retry = {};
};

/// Keeps one connection to a server: connects at once, and again whenever that fails or the connection ends.
/// Each connection gets a new pipeline, on the same loop, and nothing that was written is sent again.
///
/// Any thread may use it, and copies share it. It goes on until it is stopped, its last copy is dropped, or a
/// shutdown has drained the accepted channels.
class [[nodiscard]] reconnector {
 public:
  /// Throws if the address's text or an option is invalid. A name is looked up for each connect.
  reconnector(const client_bootstrap& bootstrap, std::string_view host_and_port,
              reconnect_options options = {});

  /// The connection that is open now, or else the next. It fails only when the reconnector has stopped.
  /// Others may wait for the same future, so it cannot be cancelled.
  [[nodiscard]] future<channel> connected() const;

  /// Closes the connection, and makes no other. Returns `stopped()`.
  future<void> stop() const;

  /// Completes when it has stopped and its connection has closed: with the last error if it gave up.
  future<void> stopped() const;

 private:
  std::shared_ptr<detail::reconnect_core> core_;
};

}  // namespace sluice
