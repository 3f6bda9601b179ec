// Writes the body of a URL to standard output, as it comes.

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include <sluice/http.hpp>

namespace {

namespace http = sluice::http;

void print(std::string_view piece) {
  if (std::fwrite(piece.data(), 1, piece.size(), stdout) != piece.size() || std::fflush(stdout) != 0)
    throw sluice::error(std::errc(errno), "write to standard output");
}

void fetch(const std::string& url, const std::optional<std::string>& authorities) {
  http::connection_options connections;
  if (authorities) connections.tls.emplace(sluice::tls::client_options{.trust = authorities});
  sluice::loop_group loops(1);
  const http::client web(loops, {}, connections);

  http::response_stream answer = web.open({"GET", url}).get();
  if (const int status = answer.head().status; status >= 400) {
    throw std::runtime_error(answer.url().origin() + answer.url().path() + ": status " +
                             std::to_string(status) + ' ' + std::string(http::reason_of(status)));
  }
  while (const std::optional<sluice::bytes> piece = answer.read().get()) print(piece->view());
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
  fetch(url, authorities);
  return EXIT_SUCCESS;
} catch (const std::exception& failure) {
  std::cerr << "fetch: " << failure.what() << '\n';
  return EXIT_FAILURE;
}
