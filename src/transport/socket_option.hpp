#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/system_call.hpp"

namespace sluice::detail {

inline system_result<int> get_int_option(int socket, int level, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  const auto got = system_call(getsockopt, socket, level, name, &value, &size);
  return got ? value : got;
}

/// Sets options on one socket, and throws an error that names the one that was refused.
struct option_setter {
  [[noreturn]] void refuse(std::string_view label, std::errc code, std::string_view cause = {}) const {
    throw error(code, doing + ": set " + std::string(label), cause);
  }

  void operator()(std::string_view label, int level, int name, std::int64_t value) const {
    if (!std::in_range<int>(value)) refuse(label, std::errc::invalid_argument, "the value is out of range");
    const int narrow = static_cast<int>(value);
    const auto done = system_call(setsockopt, socket, level, name, &narrow, socklen_t{sizeof narrow});
    if (!done) refuse(label, done.error());
  }

  void turn(std::string_view label, int level, int name, bool on) const {
    (*this)(label, level, name, on ? 1 : 0);
  }

  int socket;
  const std::string& doing;
};

}  // namespace sluice::detail
