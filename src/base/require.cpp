#include <sluice/base/require.hpp>

#include <cstdio>
#include <cstdlib>

#include <sluice/base/error.hpp>

#include "base/thread_name.hpp"

namespace sluice::detail {

void rule_broken(const char* rule) noexcept {
  (void)std::fprintf(stderr, "sluice: fatal [%s] %s\n", thread_name().c_str(), rule);
  std::abort();
}

void throw_bad_timeout(std::string_view name, std::string_view doing) {
  throw error(std::errc::invalid_argument, doing,
              std::string(name) + " must be above 0; duration::max() turns it off");
}

}  // namespace sluice::detail
