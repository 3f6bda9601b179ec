#pragma once

#include <cstddef>
#include <string>

namespace sluice::detail {

/// Where the kernel describes the process's control groups.
struct cgroup_files {
  std::string membership = "/proc/self/cgroup";
  std::string root = "/sys/fs/cgroup";
};

/// The cores that the affinity mask and the CPU quota, rounded up, both allow.
std::size_t usable_cores(const cgroup_files& files = {});

/// The least of physical memory, the control group's limit and the address-space limit, in bytes.
std::size_t memory_limit(const cgroup_files& files = {});

}  // namespace sluice::detail
