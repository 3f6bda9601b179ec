#pragma once

#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <string>

#include <sluice/loop/executor.hpp>

#include "support/eventually.hpp"

namespace sluice::test {

/// What the kernel knows of a loop's thread.
class thread_probe {
 public:
  explicit thread_probe(executor& loop)
      : path_("/proc/self/task/" + std::to_string(loop.submit(&gettid).get()) + "/status") {}

  /// How often the thread has gone to sleep.
  std::uint64_t sleeps() const { return std::stoull(field("voluntary_ctxt_switches:")); }

  /// Waits for a tenth of a second in which the thread does not run at all.
  [[nodiscard]] bool comes_to_rest() const {
    auto since = std::chrono::steady_clock::now();
    std::uint64_t seen = sleeps();
    return eventually([&] {
      const auto now = std::chrono::steady_clock::now();
      const std::uint64_t latest = sleeps();
      if (std::exchange(seen, latest) != latest || field("State:") != "S") since = now;
      return now - since >= std::chrono::milliseconds(100);
    });
  }

 private:
  std::string field(const std::string& name) const {
    std::ifstream status(path_);
    std::string word;
    while (status >> word && word != name) {
    }
    status >> word;
    return word;
  }

  std::string path_;
};

}  // namespace sluice::test
