#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace sluice::detail {

/// The environment variables in which systemd describes the sockets that it passes.
struct activation_variables {
  std::optional<std::string> process;  ///< LISTEN_PID
  std::optional<std::string> count;    ///< LISTEN_FDS
  std::optional<std::string> names;    ///< LISTEN_FDNAMES
};

/// A name for each socket that is meant for `own_process`. Throws if the variables are wrong.
std::vector<std::string> names_of_activated(const activation_variables& given, pid_t own_process);

}  // namespace sluice::detail
