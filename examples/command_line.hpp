#pragma once

// The flags and the `main` that the examples share, so that each file shows only its protocol.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <sluice/sluice.hpp>
#include <sluice/tls.hpp>

namespace example {

struct flags {
  std::string host = "127.0.0.1";
  int port = 7878;
  bool reuse_port = false;
  sluice::loop_options loops = {};
  std::string to = {};
  std::string root = {};

  // A server has the first with `--cert`. A client has the second with that, `--ca` or `--tls`.
  std::optional<sluice::tls::server_context> server_tls = {};
  std::optional<sluice::tls::client_context> client_tls = {};

  /// The socket that systemd has passed, if it has. The server that takes it ignores `host` and `port`.
  mutable sluice::descriptor activated = {};

  /// Where a client connects to. As for a server, `--host unix:PATH` needs no port.
  sluice::endpoint server() const;

  /// The same pipeline, behind TLS if the flags ask for that.
  sluice::pipeline_builder secured(sluice::pipeline_builder build) const;
};

/// Which flags a program has, besides the common ones.
enum class role : std::uint8_t { server, web_server, relay, client, datagram_server };

/// Reads the flags and calls `program`. A bad flag or an exception gives one
/// line and a status that is not 0.
int run(int argc, char** argv, const std::string& description,
        const std::function<void(const flags&)>& program, role kind = role::server);

/// Binds, says where, and runs `loops` until SIGINT or SIGTERM. SIGHUP reloads the certificate.
void serve(const flags& given, sluice::loop_group& loops, sluice::server_bootstrap bootstrap);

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
