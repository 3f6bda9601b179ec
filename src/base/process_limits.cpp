#include "base/process_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <vector>

#include "base/text.hpp"

namespace sluice::detail {
namespace {

/// The folders of the process's group and of its ancestors, whose limits bind it too. A membership line
/// reads "0::/path" in cgroup v2, and "4:cpu,cpuacct:/path" in v1.
std::vector<std::string> cgroup_folders(const cgroup_files& files, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream lines(files.membership);
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && !("," + controllers + ",").contains("," + controller + ",")) continue;
    const std::string mount = controllers.empty() ? files.root : files.root + "/" + controller;
    for (; path.starts_with('/'); path.resize(path.rfind('/'))) folders.push_back(mount + path);
    folders.push_back(mount);
  }
  return folders;
}

/// Nothing where the file is missing or says "max" or "-1".
std::optional<std::size_t> number_in(const std::string& path, int position = 0) {
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i <= position; ++i) file >> word;
  if (!file) return std::nullopt;
  return parse_number<std::size_t>(word);
}

std::size_t cores_in_affinity_mask() {
  std::array<cpu_set_t, 8> mask{};  // The kernel supports 8,192 cores, and one set holds 1,024.
  sched_getaffinity(0, sizeof mask, mask.data());
  return static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
}

}  // namespace

std::size_t usable_cores(const cgroup_files& files) {
  std::size_t cores = cores_in_affinity_mask();
  const auto apply = [&](std::optional<std::size_t> quota, std::optional<std::size_t> period) {
    if (quota && period && *period != 0) cores = std::min(cores, (*quota + *period - 1) / *period);
  };
  for (const std::string& folder : cgroup_folders(files, "cpu")) {
    apply(number_in(folder + "/cpu.max"), number_in(folder + "/cpu.max", 1));
    apply(number_in(folder + "/cpu.cfs_quota_us"), number_in(folder + "/cpu.cfs_period_us"));
  }
  return std::max<std::size_t>(cores, 1);
}

std::size_t memory_limit(const cgroup_files& files) {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::size_t limit = std::min<std::size_t>(physical, address_space.rlim_cur);
  for (const std::string& folder : cgroup_folders(files, "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      limit = std::min(limit, number_in(folder + file).value_or(limit));
    }
  }
  return limit;
}

}  // namespace sluice::detail
