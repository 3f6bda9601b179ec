// Asio by hand: no pipeline, one thread, and one write for each read.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <utility>

#include "peers/asio/services.hpp"
#include "peers/asio/session.hpp"
#include "peers/listen_options.hpp"
#include "support/system.hpp"

namespace bench {
namespace {

using tcp = asio::ip::tcp;
using acceptor = asio::basic_socket_acceptor<tcp, executor>;

template <class Service>
void accept(acceptor& listener) {
  listener.async_accept([&listener](error_code error, stream socket) {
    if (error) throw boost::system::system_error(error, "accept");
    session<Service>::start(std::move(socket));
    accept<Service>(listener);
  });
}

template <class Service>
void serve(const listen_options& options) {
  asio::io_context context(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE);  // One thread needs no locks.
  acceptor listener(context, tcp::endpoint(asio::ip::make_address_v4(options.host), options.port));
  listener.set_option(tcp::no_delay(true));  // Accepted sockets inherit it.
  accept<Service>(listener);
  options.announce(listener.local_endpoint().port(), "epoll");
  context.run();
}

const std::map<std::string, void (*)(const listen_options&)> services = {
    {"echo", serve<echo_service>},
    {"line", serve<line_service>},
    {"rpc", serve<rpc_service>},
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::listen_options options;
  std::string service;

  bench::command_line parser("Does the job of one of Sluice's examples, written by hand on Asio.");
  parser.add_choice("service", service, bench::names_in(bench::services));
  options.add_to(parser);
  parser.parse(argc, argv);

  bench::raise_descriptor_limit();
  bench::services.at(service)(options);
} catch (const std::exception& error) {
  std::cerr << "asio_server: " << error.what() << '\n';
  return 1;
}
