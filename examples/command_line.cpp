#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

namespace example {
namespace {

class tls_flags {
 public:
  void add_to(CLI::App& app, role kind) {
    const auto use = [this](const std::string& path) { certificate_ = path; };
    const auto trust = [this](const std::string& path) { trust_ = path; };
    CLI::Option* const certificate =
        app.add_option_function<std::string>("--cert", use, "A PEM file; with it, speak TLS");
    app.add_option("--key", key_, "Its key, unless that file holds it")->needs(certificate);
    if (kind != role::client) return;
    app.add_option_function<std::string>("--ca", trust, "Speak TLS, and trust this PEM file's authorities");
    app.add_flag("--tls", is_asked_for_, "Speak TLS, and trust the system's authorities");
  }

  void apply_to(flags& given, role kind) const {
    if (kind != role::client) {
      if (certificate_) given.server_tls.emplace(*certificate_, key_);
    } else if (certificate_ || trust_ || is_asked_for_) {
      sluice::tls::client_options options{.trust = trust_};
      if (certificate_) options.identity = {.certificate = *certificate_, .key = key_};
      given.client_tls.emplace(std::move(options));
    }
  }

 private:
  // An empty value is an error, and does not mean plain text.
  std::optional<std::string> certificate_;
  std::optional<std::string> trust_;
  std::string key_;
  bool is_asked_for_ = false;
};

/// Make it before any other thread, so that they all leave the signal to it.
class reloader_on_hangup {
 public:
  explicit reloader_on_hangup(const sluice::tls::server_context& secure) {
    sigset_t hangup{};
    sigaddset(&hangup, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hangup, nullptr);
    waiter_ = std::jthread([=](const std::stop_token& stop) {
      for (int number = 0; sigwait(&hangup, &number) == 0 && !stop.stop_requested();) {
        try {
          secure.reload();
          std::cerr << "reloaded the certificate\n";
        } catch (const sluice::error& failure) {
          std::cerr << "kept the certificate: " + failure.message() + '\n';
        }
      }
    });
  }
  reloader_on_hangup(const reloader_on_hangup&) = delete;
  reloader_on_hangup& operator=(const reloader_on_hangup&) = delete;
  ~reloader_on_hangup() {
    waiter_.request_stop();
    pthread_kill(waiter_.native_handle(), SIGHUP);
  }

 private:
  std::jthread waiter_;
};

void announce_and_run(sluice::loop_group& loops, const std::function<sluice::address()>& listen) {
  // From the first client on, a signal must drain the server and not kill it.
  const sluice::signal_trap trap;
  const sluice::address where = listen();
  std::cout << "listening on " << where.to_string() << " (" << to_string(loops.poller()) << ")\n"
            << std::flush;
  loops.run_until_signal();
}

}  // namespace

int run(int argc, char** argv, const std::string& description,
        const std::function<void(const flags&)>& program, role kind) {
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
    if (kind == role::relay) app.add_option("--to", given.to, "HOST:PORT")->required();
    if (kind == role::web_server) app.add_option("--root", given.root, "A folder to serve under /files/");
    if (kind != role::client && kind != role::datagram_server)
      app.add_flag("--reuse-port", given.reuse_port, "Share the port with a server that is being replaced");
    tls_flags secure;
    if (kind != role::datagram_server) secure.add_to(app, kind);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app.exit(help);
    }
    for (const auto each : {sluice::poller_kind::epoll, sluice::poller_kind::io_uring}) {
      if (transport == to_string(each)) given.loops.poller = each;
    }
    if (auto passed = sluice::activated_sockets(); !passed.empty())
      given.activated = std::move(passed.front().socket);
    secure.apply_to(given, kind);
    const std::unique_ptr reloader =
        given.server_tls ? std::make_unique<reloader_on_hangup>(*given.server_tls) : nullptr;
    program(given);
    return EXIT_SUCCESS;
  } catch (const std::exception& failure) {
    std::cerr << name << ": " << failure.what() << '\n';
    return EXIT_FAILURE;
  }
}

sluice::endpoint flags::server() const {
  const auto parsed =
      host.starts_with("unix:") ? sluice::endpoint::parse(host) : sluice::endpoint::parse(host, port);
  if (!parsed) throw parsed.error();
  return *parsed;
}

sluice::pipeline_builder flags::secured(sluice::pipeline_builder build) const {
  return [this, build = std::move(build)](sluice::pipeline& p) {
    if (server_tls) p.add(sluice::tls::codec(*server_tls));
    if (client_tls) p.add(sluice::tls::codec(*client_tls));
    build(p);
  };
}

void serve(const flags& given, const sluice::pipeline_builder& build) {
  sluice::loop_group loops(given.loops);
  serve(given, loops, sluice::server_bootstrap(loops).pipeline(given.secured(build)));
}

void serve(const flags& given, sluice::loop_group& loops, sluice::server_bootstrap bootstrap) {
  if (given.reuse_port) bootstrap.listener({.reuse_port = true});
  announce_and_run(loops, [&] {
    const auto server = given.activated ? bootstrap.adopt(std::move(given.activated))
                                        : bootstrap.bind(given.host, given.port);
    return server.get().local_address();
  });
}

int serve_datagrams(int argc, char** argv, const std::string& description,
                    const sluice::pipeline_builder& build) {
  return run(
      argc, argv, description,
      [&](const flags& given) {
        sluice::loop_group loops(given.loops);
        const auto bootstrap = sluice::datagram_bootstrap(loops).pipeline(build);
        announce_and_run(loops, [&] {
          return given.activated ? bootstrap.adopt(std::move(given.activated)).get().local_address()
                                 : bootstrap.bind_per_loop(given.host, given.port).get().local_address();
        });
      },
      role::datagram_server);
}

}  // namespace example
