"""Programs as users write them. The servers listen on loopback, call themselves, and print the answer."""

# Both coroutines and plain handlers, bytes and strings, an attribute, and an exception from the library.
CORE = """
#include <cstdio>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/string_decoder.hpp>

struct answerer : sluice::reader<sluice::bytes> {
  void on_read(sluice::context& ctx, sluice::bytes line) override { ctx.write(line.to_string() + "!"); }
};

sluice::task<std::string> ask(sluice::client_bootstrap client, std::string where) {
  auto server = co_await client.open<std::string>(where);
  co_await server.write("Hello");
  co_return (co_await server.read()).value();
}

int main() {
  sluice::loop_group loops(1);
  sluice::server_bootstrap servers(loops);
  servers.pipeline([](sluice::pipeline& p) { p.add(sluice::line_codec()).add(answerer()); });
  const auto server = servers.bind("127.0.0.1:0").get();
  const std::string where = server.local_address().to_string();

  sluice::client_bootstrap client(loops);
  client.pipeline([](sluice::pipeline& p) { p.add(sluice::line_codec()).add(sluice::string_decoder()); });
  std::puts(sluice::spawn(loops, [&] { return ask(client, where); }).get().c_str());
  try {
    servers.bind(where).get();
  } catch (const sluice::error& failure) {
    std::puts(failure.code().message().c_str());
  }
}
"""
CORE_OUTPUT = "Hello!\nAddress already in use\n"

# Its messages cross between the program and three of the libraries, and it needs those that they stand on.
WEB = """
#include <cstdio>

#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/http/aggregator.hpp>
#include <sluice/http/client.hpp>
#include <sluice/http/server_codec.hpp>
#include <sluice/websocket/accept.hpp>

namespace http = sluice::http;

struct only_websockets : sluice::reader<http::request> {
  void on_read(sluice::context& ctx, http::request asked) override {
    ctx.write(sluice::websocket::accept(asked, [](sluice::pipeline&) {}));
  }
};

sluice::task<int> status_of(http::client web, std::string url) { co_return (co_await web.get(url)).status; }

[[gnu::visibility("default")]] int main() {
  sluice::loop_group loops(1);
  sluice::server_bootstrap servers(loops);
  servers.pipeline([](sluice::pipeline& p) {
    p.add(http::server_codec()).add(http::request_aggregator()).add(only_websockets());
  });
  const auto server = servers.bind("127.0.0.1:0").get();
  const std::string url = "http://" + server.local_address().to_string();
  std::printf("%d\\n", sluice::spawn(loops, [&] { return status_of(http::client(loops), url); }).get());
}
"""
WEB_OUTPUT = "426\n"

# Takes "global" or "local" and then plugins. It loads each and runs its `main`.
HOST = """
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

int main(int count, char** arguments) {
  const int scope = std::strcmp(arguments[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL;
  for (int i = 2; i < count; ++i) {
    void* plugin = dlopen(arguments[i], RTLD_NOW | scope);
    if (plugin == nullptr) return std::puts(dlerror()), 1;
    reinterpret_cast<int (*)()>(dlsym(plugin, "main"))();
  }
}
"""
