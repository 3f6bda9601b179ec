// Sends back each datagram.

#include "command_line.hpp"

int main(int argc, char** argv) {
  return example::serve_datagrams(argc, argv, "Sends back each datagram.", [](sluice::pipeline& p) {
    p.add([](sluice::context& ctx, sluice::datagram message) { ctx.write(std::move(message)); });
  });
}
