#pragma once

#include <pthread.h>

#include <array>
#include <string>

namespace sluice::detail {

/// The kernel keeps no more of a thread's name than this.
inline constexpr std::size_t longest_thread_name = 15;

inline std::string thread_name() {
  std::array<char, longest_thread_name + 1> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

inline void set_thread_name(const std::string& name) { pthread_setname_np(pthread_self(), name.c_str()); }

}  // namespace sluice::detail
