#pragma once

// The flags and the `main` that the examples share, so that each file shows only its protocol.

#include <functional>
#include <string>

#include <sluice/sluice.hpp>

namespace example {

struct flags {
  std::string host = "127.0.0.1";
  int port = 7878;
  sluice::loop_options loops = {};
  std::string to = {};

  /// The socket that systemd has passed, if it has. The server that takes it ignores `host` and `port`.
  mutable sluice::descriptor activated = {};
};

/// Reads the flags, with `--to` if it is needed, and calls `program`. A bad flag or an exception gives one
/// line and a status that is not 0.
int run(int argc, char** argv, const std::string& description,
        const std::function<void(const flags&)>& program, bool needs_to = false);

/// Binds, says where, and runs `loops` until SIGINT or SIGTERM.
void serve(const flags& given, sluice::loop_group& loops, const sluice::server_bootstrap& bootstrap);

/// Serves with this pipeline until SIGINT or SIGTERM, and then drains.
void serve(const flags& given, const sluice::pipeline_builder& build);

inline int serve(int argc, char** argv, const std::string& description,
                 const sluice::pipeline_builder& build) {
  return run(argc, argv, description, [&](const flags& given) { serve(given, build); });
}

/// The same with a datagram socket on each loop.
int serve_datagrams(int argc, char** argv, const std::string& description,
                    const sluice::pipeline_builder& build);

}  // namespace example
