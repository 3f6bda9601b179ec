// The reader of control groups' files: whatever they hold, they only lower the limits, and leave one core.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/process_limits.hpp"
#include "harness.hpp"

namespace sluice::fuzz::cgroup_fuzz {
namespace {

class scratch_folder {
 public:
  scratch_folder() { std::filesystem::create_directories(path_ / "a"); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  void write(const char* name, const std::string& content) const { std::ofstream(path_ / name) << content; }
  detail::cgroup_files files() const { return {.membership = path_ / "membership", .root = path_}; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("sluice-cgroup-" + std::to_string(getpid()));
};

const target cgroup_target([](input& in) {
  static const scratch_folder folder;
  static const std::size_t all_cores = detail::usable_cores(folder.files());
  static const std::size_t all_memory = detail::memory_limit(folder.files());

  const std::size_t root_memory = in.ConsumeIntegral<std::uint16_t>();
  const std::string limit = in.ConsumeRandomLengthString();
  const std::string membership = in.ConsumeRemainingBytesAsString();
  if (membership.contains("..")) return;  // It would lead out of the folder.
  folder.write("membership", membership);
  folder.write("memory.max", std::to_string(root_memory));
  folder.write("a/memory.max", limit);
  folder.write("a/cpu.max", limit);

  const std::size_t cores = detail::usable_cores(folder.files());
  check(cores >= 1 && cores <= all_cores);
  // The root's limit binds every group of version 2.
  check(detail::memory_limit(folder.files()) <= (membership.starts_with("0::/") ? root_memory : all_memory));
});

}  // namespace
}  // namespace sluice::fuzz::cgroup_fuzz
