#include <sluice/base/require.hpp>

#include <cstdio>
#include <cstdlib>

#include "base/thread_name.hpp"

namespace sluice::detail {

void rule_broken(const char* rule) noexcept {
  (void)std::fprintf(stderr, "sluice: fatal [%s] %s\n", thread_name().c_str(), rule);
  std::abort();
}

}  // namespace sluice::detail
