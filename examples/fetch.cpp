// Writes the body of a URL to standard output, as it comes.

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <sluice/http2.hpp>

namespace {

namespace http = sluice::http;

/// It runs on the loop, so no piece changes threads. That loop has nothing else to do, and may wait for a
/// standard output that is full: the server is then not read either.
sluice::task<> print(http::response_stream answer) {
  while (const std::optional<sluice::bytes> piece = co_await answer.read()) {
    if (std::fwrite(piece->view().data(), 1, piece->size(), stdout) != piece->size())
      throw sluice::error(std::errc(errno), "write to standard output");
  }
}

void fetch(const std::string& url, const std::optional<std::string>& authorities) {
  http::connection_options connections;
  if (authorities) connections.tls.emplace(sluice::tls::client_options{.trust = authorities});
  sluice::loop_group loops(1);
  const http::client web = sluice::http2::make_client(loops, {}, {.connections = connections});

  http::response_stream answer = web.open({"GET", url}).get();
  if (const int status = answer.head().status; status >= 400) {
    throw std::runtime_error(answer.url().origin() + answer.url().path() + ": status " +
                             std::to_string(status) + ' ' + std::string(http::reason_of(status)));
  }
  sluice::spawn(loops, print(std::move(answer))).get();
}

}  // namespace

int main(int argc, char** argv) try {
  std::string url;
  std::optional<std::string> authorities;
  CLI::App app("Writes the body of an http or https URL to standard output.", "fetch");
  app.add_option("--ca", authorities, "Trust the authorities in this PEM file, and not the system's")
      ->check(CLI::ExistingPath);
  app.add_option("URL", url)->required();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  (void)std::signal(SIGPIPE, SIG_IGN);  // A reader that has gone is a failed write like any other.
  (void)std::setvbuf(stdout, nullptr, _IONBF, 0);
  fetch(url, authorities);
  return EXIT_SUCCESS;
} catch (const std::exception& failure) {
  std::cerr << "fetch: " << failure.what() << '\n';
  return EXIT_FAILURE;
}
