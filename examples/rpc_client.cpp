// Sends some users to rpc and prints the answers.

#include <iostream>

#include "command_line.hpp"
#include "user_codec.hpp"

namespace {

void call(const example::flags& given) {
  sluice::loop_group loops(given.loops);
  const auto server = sluice::client_bootstrap(loops)
                          .pipeline([](sluice::pipeline& p) {
                            p.add(sluice::length_field_codec()).add(user_codec());
                            p.add([](sluice::context& /*ctx*/, const user& person) {
                              std::cout << person.name << " is now " << person.age << '\n';
                            });
                          })
                          .connect(given.host, given.port)
                          .get();
  for (std::uint32_t i = 1; i <= 3; ++i)
    server.write(user{.age = 10 * i, .name = "user " + std::to_string(i)});
  server.shutdown_output();
  server.closed().get();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Sends some users to rpc and prints the answers.", call);
}
