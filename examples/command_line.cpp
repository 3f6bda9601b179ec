#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>

namespace example {
namespace {

void announce_and_run(const sluice::address& where, sluice::loop_group& loops) {
  const sluice::signal_trap trap;  // Whoever reads the line below may signal at once.
  std::cout << "listening on " << where.to_string() << " (" << to_string(loops.transport()) << ")\n"
            << std::flush;
  loops.run_until_signal();
}

}  // namespace

int run(int argc, char** argv, const std::string& description,
        const std::function<void(const flags&)>& program, bool needs_to) {
  const std::string name = std::filesystem::path(argv[0]).filename();
  try {
    flags given;
    std::string transport = "auto";
    CLI::App app(description, name);
    app.option_defaults()->always_capture_default();
    app.add_option("--host", given.host, "An address; for a client, also a name");
    app.add_option("--port", given.port, "For a server, 0 picks a free one")->check(CLI::Range(0, 65535));
    app.add_option("--threads", given.loops.threads, "How many loops")
        ->check(CLI::Range(1, 4096))
        ->default_str("cores");
    app.add_option("--transport", transport)
        ->transform(CLI::IsMember({"auto", "epoll", "io_uring"}, CLI::ignore_case));
    if (needs_to) app.add_option("--to", given.to, "HOST:PORT")->required();
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app.exit(help);
    }
    for (const auto kind : {sluice::transport::epoll, sluice::transport::io_uring}) {
      if (transport == to_string(kind)) given.loops.transport = kind;
    }
    if (auto passed = sluice::activated_sockets(); !passed.empty())
      given.activated = std::move(passed.front().socket);
    program(given);
    return EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    std::cerr << name << ": " << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}

void serve(const flags& given, const sluice::pipeline_builder& build) {
  sluice::loop_group loops(given.loops);
  serve(given, loops, sluice::server_bootstrap(loops).pipeline(build));
}

void serve(const flags& given, sluice::loop_group& loops, const sluice::server_bootstrap& bootstrap) {
  const auto server =
      given.activated ? bootstrap.adopt(std::move(given.activated)) : bootstrap.bind(given.host, given.port);
  announce_and_run(server.get().local_address(), loops);
}

int serve_datagrams(int argc, char** argv, const std::string& description,
                    const sluice::pipeline_builder& build) {
  return run(argc, argv, description, [&](const flags& given) {
    sluice::loop_group loops(given.loops);
    const auto bootstrap = sluice::datagram_bootstrap(loops).pipeline(build);
    announce_and_run(given.activated ? bootstrap.adopt(std::move(given.activated)).get().local_address()
                                     : bootstrap.bind_per_loop(given.host, given.port).get().local_address(),
                     loops);
  });
}

}  // namespace example
