#include <unistd.h>

#include <map>
#include <sstream>

#include "sharing/recorder.hpp"
#include "support/command.hpp"

namespace sluice::test {
namespace {

/// The innermost few places that are in this project.
std::string places_in(const call_stack& stack) {
  std::ostringstream calls;
  for (const void* after_call : stack) {
    if (after_call != nullptr) calls << reinterpret_cast<std::uintptr_t>(after_call) - 1 << '\n';
  }
  return output_of("llvm-symbolizer-19 --functions=none --output-style=GNU --obj=/proc/" +
                       std::to_string(getpid()) +
                       "/exe | grep -v -e /c++/ -e '^?' | head -n 5 | sed 's/^/    /'",
                   calls.str());
}

}  // namespace

std::string report_on(const std::vector<shared_line>& shared) {
  std::map<call_stack, std::vector<shared_line>> by_writer;
  for (const shared_line& each : shared) by_writer[each.writer].push_back(each);

  constexpr std::size_t most_shown = 8;
  while (by_writer.size() > most_shown) by_writer.erase(by_writer.begin());
  std::string report;
  for (const auto& [writer, lines] : by_writer) {
    report += std::to_string(lines.size()) + " lines, the first shared by " +
              std::to_string(lines[0].threads) + " threads\n  written at\n" + places_in(writer) +
              "  touched at\n" + places_in(lines[0].other);
  }
  return report;
}

}  // namespace sluice::test
