#pragma once

// What the tests of real faults have in common.

#include <atomic>
#include <cstddef>
#include <future>
#include <string>
#include <string_view>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test {

std::size_t count_descriptors();

/// Runs on both pollers, takes the log, and fails a test that leaks a descriptor.
class fault_test : public both_pollers {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// How many lines from `info` up contain `text`.
  std::size_t times_logged(std::string_view text) const;

  const log_capture captured{log_level::info};

 private:
  std::size_t descriptors_at_start_ = 0;
};

/// Adds an echo that, from one channel to the next, runs on the loop, on `workers` or as a coroutine.
void add_any_echo(pipeline& handlers, scheduler& workers);

/// A healthy client, with a listener of its own on the loops where a fault happens. It checks every byte, and
/// must still be served when it is destroyed.
class bystander {
 public:
  /// Returns once it has been served.
  explicit bystander(loop_group& loops);
  ~bystander();

  /// Waits for a round trip that begins after this call.
  void expect_service();

 private:
  void keep_exchanging(peer connection);

  std::atomic<std::size_t> round_trips_ = 0;
  std::atomic<bool> stopping_ = false;
  std::future<void> running_;
};

/// Sends `data` and a FIN from another thread, while this one reads to the end. Returns whether exactly that
/// came back, and then a FIN.
bool echoes_whole(peer& far, std::string_view data);

/// Far too few of everything, so that io_uring's queues and buffers run out all the time.
inline constexpr io_uring_options cramped_rings{
    .receive_buffers = 2, .receive_buffer_size = 4096, .submission_entries = 2, .completion_entries = 2};

}  // namespace sluice::test
