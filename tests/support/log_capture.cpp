#include "support/log_capture.hpp"

namespace sluice::test {

log_capture::log_capture(log_level level, unsigned lines_per_second) {
  const auto keep = [this](const log_line& line) {
    const std::scoped_lock lock(mutex_);
    lines_.push_back(std::string(to_string(line.level)) + " [" + std::string(line.thread) + "] " +
                     std::string(line.text));
  };
  configure_log({.level = level, .lines_per_second = lines_per_second, .sink = keep});
}

log_capture::~log_capture() { configure_log({}); }

std::vector<std::string> log_capture::lines() const {
  const std::scoped_lock lock(mutex_);
  return lines_;
}

}  // namespace sluice::test
