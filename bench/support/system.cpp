#include "support/system.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace bench {

void throw_errno(const char* action) { throw std::system_error(errno, std::generic_category(), action); }

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  check(::getrlimit(RLIMIT_NOFILE, &limit), "read the descriptor limit");
  limit.rlim_cur = limit.rlim_max;
  check(::setrlimit(RLIMIT_NOFILE, &limit), "raise the descriptor limit");
  return limit.rlim_cur;
}

descriptor::~descriptor() {
  if (number_ >= 0) ::close(number_);
}

}  // namespace bench
