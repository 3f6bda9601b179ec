// An in-memory store for Redis clients, with expiry and publish/subscribe.

#include "command_line.hpp"
#include "kv/session.hpp"

int main(int argc, char** argv) {
  kv::store keys;
  kv::topics news;
  return example::serve(
      argc, argv,
      "An in-memory store for Redis clients. Its commands: " + kv::session::commands().names() + ".",
      [&](sluice::pipeline& p) { p.add(sluice::redis::server_codec()).add(kv::session(keys, news)); });
}
