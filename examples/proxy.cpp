// Relays each connection to another server, with backpressure and half-close both ways.

#include "command_line.hpp"

namespace {

void relay(const example::flags& given) {
  const sluice::result<sluice::endpoint> to = sluice::endpoint::parse(given.to);
  if (!to) throw to.error();
  example::serve(given, [&](sluice::pipeline& p) {
    sluice::relay(p.channel(), sluice::client_bootstrap(p.channel().loop()), *to);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Relays each connection to another server.", relay, example::role::relay);
}
