// The floor: a bare loop that sends back what it reads and parses nothing. What it costs is the kernel's
// share of a message, which no framework can avoid.

#include <exception>
#include <iostream>
#include <string>

#include "peers/floor/broadcast_floor.hpp"
#include "peers/floor/epoll_floor.hpp"
#include "peers/floor/http2_responder.hpp"
#include "peers/floor/tls_responder.hpp"
#include "peers/floor/uring_floor.hpp"
#include "peers/listen_options.hpp"
#include "support/socket.hpp"

namespace {

template <class Floor, class... Extras>
void serve(const bench::listen_options& options, const std::string& transport, Extras&... extras) {
  const auto listener = bench::listen_on({options.host, options.port});
  Floor floor(listener.get(), extras...);
  options.announce(bench::local_port(listener), transport);
  floor.run();
}

}  // namespace

int main(int argc, char** argv) try {
  bench::listen_options options;
  std::string transport = "epoll";
  bool broadcast = false;
  bool http2 = false;
  std::string certificate_file;
  std::string key_file;

  bench::command_line parser("Sends back what it reads, with no framework at all.");
  options.add_to(parser);
  parser.add_choice("--transport", transport, {"epoll", "io_uring"});
  parser.add_flag("--broadcast", broadcast, "Send it to every other client instead, on epoll");
  parser.add_flag("--http2", http2, "Answer HTTP/2 requests with libnghttp2 instead, on epoll");
  parser.add_text("--cert", certificate_file, "Speak TLS with this certificate, on epoll");
  parser.add_text("--key", key_file, "The certificate's private key");
  parser.forbid_together("--transport", {"--broadcast", "--http2", "--cert"});
  parser.forbid_together("--broadcast", {"--http2", "--cert"});
  parser.require_together("--cert", "--key");
  parser.parse(argc, argv);

  bench::raise_descriptor_limit();
  bench::echo_responder echo;
  bench::http2_responder greeter;
  bench::responder& plain = http2 ? static_cast<bench::responder&>(greeter) : echo;
  if (broadcast) {
    serve<bench::broadcast_floor>(options, transport);
  } else if (!certificate_file.empty()) {
    bench::tls_context context(certificate_file, key_file);
    if (http2) context.negotiate_http2();
    bench::tls_responder encrypted(context, plain);
    serve<bench::epoll_floor>(options, transport, encrypted);
  } else if (transport == "epoll") {
    serve<bench::epoll_floor>(options, transport, plain);
  } else {
    serve<bench::uring_floor>(options, transport);
  }
} catch (const std::exception& error) {
  std::cerr << "floor: " << error.what() << '\n';
  return 1;
}
