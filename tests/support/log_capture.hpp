#pragma once

#include <mutex>
#include <string>
#include <vector>

#include <sluice/base/log.hpp>

namespace sluice::test {

/// Takes the log's lines while it exists, each as "<level> [<thread>] <text>".
class log_capture {
 public:
  explicit log_capture(log_level level = log_level::debug, unsigned lines_per_second = 1000);
  log_capture(const log_capture&) = delete;
  log_capture& operator=(const log_capture&) = delete;
  ~log_capture();

  std::vector<std::string> lines() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace sluice::test
