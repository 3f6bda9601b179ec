#pragma once

#include <CLI/CLI.hpp>

#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

namespace bench {

/// The flags and the start-up line that the peers have in common with Sluice's examples.
struct listen_options {
  std::string host = "127.0.0.1";
  std::uint16_t port = 7878;

  void add_to(CLI::App& app) {
    app.add_option("--host", host, "The IPv4 address to listen on")->capture_default_str();
    app.add_option("--port", port, "The port to listen on; 0 picks a free one")->capture_default_str();
  }

  void announce(std::uint16_t bound_port, std::string_view transport) const {
    std::cout << "listening on " << host << ':' << bound_port << " (" << transport << ")\n" << std::flush;
  }
};

}  // namespace bench
