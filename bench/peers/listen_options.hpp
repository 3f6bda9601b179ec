#pragma once

#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>

#include "support/command_line.hpp"

namespace bench {

/// The flags and the start-up line that the peers have in common with Sluice's examples.
struct listen_options {
  std::string host = "127.0.0.1";
  std::uint16_t port = 7878;

  void add_to(command_line& parser) {
    parser.add_text("--host", host, "The IPv4 address to listen on");
    parser.add_port(port, "The port to listen on; 0 picks a free one");
  }

  void announce(std::uint16_t bound_port, std::string_view transport) const {
    std::cout << "listening on " << host << ':' << bound_port << " (" << transport << ")\n" << std::flush;
  }
};

}  // namespace bench
