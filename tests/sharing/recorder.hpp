#pragma once

// Records which threads touch which cache lines. It sees every access of the code that is compiled here, and
// every pthread lock, also OpenSSL's. It does not see other libraries' accesses, nor malloc's.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace sluice::test {

/// Return addresses, the innermost first.
using call_stack = std::array<const void*, 16>;

/// 64 bytes that one thread has written and another has touched. Taking a lock is a write.
struct shared_line {
  std::size_t threads = 0;

  /// How often a lock or an atomic write here came from another thread than the one before.
  std::size_t handovers = 0;

  call_stack writer = {};
  call_stack other = {};
};

struct recording {
  /// The watched threads that did anything.
  std::size_t threads = 0;
  std::vector<shared_line> shared;
};

void watch_this_thread();
void start_recording();
recording stop_recording();

/// Names the code that shares the lines, by file and line.
std::string report_on(const std::vector<shared_line>& shared);

}  // namespace sluice::test
