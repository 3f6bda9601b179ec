#pragma once

#include <sys/eventfd.h>
#include <sys/resource.h>

#include <stdexcept>
#include <vector>

#include <sluice/base/descriptor.hpp>

namespace sluice::test {

/// Lowers the process's limit while it exists. Make it before the server, because io_uring keeps the limit
/// that held when it began to accept.
class descriptor_limit {
 public:
  static constexpr int most = 256;

  descriptor_limit() {
    getrlimit(RLIMIT_NOFILE, &original_);
    const rlimit lowered{.rlim_cur = most, .rlim_max = original_.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &lowered) != 0) throw std::runtime_error("setrlimit failed");
  }
  descriptor_limit(const descriptor_limit&) = delete;
  descriptor_limit& operator=(const descriptor_limit&) = delete;
  ~descriptor_limit() { setrlimit(RLIMIT_NOFILE, &original_); }

  /// Takes all descriptors that are left.
  std::vector<descriptor> use_up() const {
    std::vector<descriptor> taken;
    while (descriptor next{eventfd(0, EFD_CLOEXEC)}) taken.push_back(std::move(next));
    return taken;
  }

 private:
  rlimit original_{};
};

}  // namespace sluice::test
