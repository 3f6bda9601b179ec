// Sends some users to rpc and prints the answers.

#include <iostream>

#include "command_line.hpp"
#include "user_codec.hpp"

namespace {

void call(const example::flags& given) {
  sluice::loop_group loops(given.loops);
  const sluice::caller<user, user> birthdays;
  const auto server = sluice::client_bootstrap(loops)
                          .pipeline(given.secured([&](sluice::pipeline& p) {
                            p.add(sluice::length_field_codec()).add(user_codec()).add(birthdays.handler());
                          }))
                          .connect(given.server())
                          .get();

  std::vector<sluice::future<user>> replies;
  for (std::uint32_t i = 1; i <= 3; ++i)
    replies.push_back(birthdays.call({.age = 10 * i, .name = "user " + std::to_string(i)}));
  for (const user& person : sluice::when_all(replies).get())
    std::cout << person.name << " is now " << person.age << '\n';
  server.close();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Sends some users to rpc and prints the answers.", call,
                      example::role::client);
}
