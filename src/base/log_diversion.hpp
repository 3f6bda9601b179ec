#pragma once

#include <string>

#include <sluice/base/log.hpp>

namespace sluice::detail {

/// Takes a thread's log lines in place of standard error, with no limit on their rate. A sink gets them too.
class log_diversion {
 public:
  virtual std::string thread_name() const = 0;
  virtual void take(const log_line& line) = 0;

 protected:
  ~log_diversion() = default;
};

extern constinit thread_local log_diversion* this_thread_log;

}  // namespace sluice::detail
