// The readers of the hosts file and of resolv.conf: no earlier line spoils a good one.

#include "transport/names/name_files.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <fstream>

#include <sluice/base/descriptor.hpp>

#include "harness.hpp"

namespace sluice::fuzz::name_files_fuzz {
namespace {

const target name_files_target([](input& in) {
  static const descriptor scratch(memfd_create("names", MFD_CLOEXEC));
  const std::string path = "/proc/self/fd/" + std::to_string(scratch.get());
  const std::string text = in.ConsumeRemainingBytesAsString();
  if (text.contains('%')) return;  // A zone would ask the kernel for an interface.
  std::ofstream(path) << text << "\n10.1.2.3 Known\r\nsearch last.test\r\n";

  const resolver::addresses found = detail::hosts_file(path).find("known");
  check(std::ranges::count(found, *address::parse("10.1.2.3:0")) != 0);
  const std::vector<std::string> names = detail::search_list("host", {.config_file = path});
  check(std::ranges::count(names, "host.last.test.") == 1 && names.size() <= 2);
});

}  // namespace
}  // namespace sluice::fuzz::name_files_fuzz
