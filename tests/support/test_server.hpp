#pragma once

// A server on loopback, and what tests on real sockets have in common.

#include <chrono>
#include <cstddef>
#include <future>
#include <stdexcept>
#include <string>

#include <sluice/bootstrap/server_bootstrap.hpp>

#include "support/both_pollers.hpp"
#include "support/mailbox.hpp"
#include "support/peer.hpp"

namespace sluice::test {

/// Several times what the kernel holds for a `test_server`'s peer that does not read.
inline constexpr std::size_t more_than_a_socket_holds = std::size_t{2} << 20;

/// A timeout that no test lives to see.
inline constexpr std::chrono::hours never_due(1);

/// Both ends of a connection.
struct connected_pair {
  peer far;
  channel near;
};

/// A group with one server. Its sockets have small buffers, so that little data fills them. Declare it after
/// whatever its handlers use.
class test_server {
 public:
  test_server(const loop_options& for_loops, const pipeline_builder& build,
              const channel_options& options = {});
  ~test_server() { loops_.shutdown({}); }

  /// Returns once the handlers are active.
  connected_pair connect();

  loop_group& loops() noexcept { return loops_; }
  const address& local_address() const noexcept { return address_; }

 private:
  mailbox<channel> accepted_;
  loop_group loops_;
  address address_;
};

/// Pipelines.
void echo_bytes(pipeline& handlers);
void echo_lines(pipeline& handlers);
void discard_input(pipeline& handlers);

/// Like `wait`, but throws if patience runs out.
template <class T>
result<T> outcome_of(const future<T>& pending) {
  if (!pending.wait_for(patience)) throw std::runtime_error("the future did not complete");
  return pending.wait();
}

template <class T>
T value_of(const future<T>& pending) {
  (void)outcome_of(pending);
  return pending.get();
}

/// Throws if there is none.
template <class T>
error error_of(const future<T>& pending) {
  const result<T> outcome = outcome_of(pending);
  if (outcome) throw std::runtime_error("the future succeeded");
  return outcome.error();
}

/// Returns after the loop has run several whole turns, and so has dealt with all that was ready.
void run_some_turns(event_loop& loop);

/// Whether the loop uses more than a little CPU time during a short wait.
bool is_spinning(event_loop& loop);

/// Keeps a loop inside a task while it exists, so that events pile up and arrive together.
class loop_stall {
 public:
  explicit loop_stall(event_loop& loop);
  ~loop_stall() { resume_.set_value(); }

 private:
  std::promise<void> resume_;
};

}  // namespace sluice::test
