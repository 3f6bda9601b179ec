// Sends its standard input, a line at a time, and prints the replies.

#include <iostream>

#include "command_line.hpp"

namespace {

struct printer : sluice::reader<std::string> {
  void on_read(sluice::context& /*ctx*/, std::string line) override { std::cout << line << '\n'; }
  void on_read_complete(sluice::context& /*ctx*/) override { std::cout.flush(); }
  void on_error(sluice::context& ctx, const sluice::error& failure) override { ctx.fail(failure); }
};

void talk(const example::flags& given) {
  sluice::loop_group loops(given.loops);
  const auto server = sluice::client_bootstrap(loops)
                          .pipeline(given.secured([](sluice::pipeline& p) {
                            // A reply quotes the line, so it can be longer than the server's own limit.
                            p.add(sluice::line_codec({.max_length = 64 * 1024}));
                            p.add(sluice::string_decoder()).add(printer());
                          }))
                          .connect(given.server())
                          .get();
  for (std::string line; std::getline(std::cin, line);) {
    server.writable().get();
    server.write(line);
  }
  server.shutdown_output();
  server.closed().get();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Sends its standard input to hello_server and prints the replies.", talk,
                      example::role::client);
}
