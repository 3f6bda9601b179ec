// The whole client against servers that say anything: the request ends, its body keeps to the limit, and its
// secrets stay with their origin.

#include <deque>

#include <sluice/http/client.hpp>
#include <sluice/http/versions.hpp>
#include <sluice/testing/embedded_channel.hpp>

#include "harness.hpp"

namespace sluice::fuzz::http_client_fuzz {
namespace {

constexpr unsigned most_redirects = 2;

/// Lends each of its channels once.
struct embedded_supplier final : http::channel_supplier {
  struct loan final : http::channel_loan {
    explicit loan(channel given) : lent(std::move(given)) {}
    ~loan() override { lent.close(); }
    channel begin() override { return lent; }
    void give_back() override {}
    http::request_fate fate_after(const error& /*failure*/) const override {
      return http::request_fate::unknown;
    }
    channel lent;
  };

  embedded_supplier() {
    while (servers.size() <= most_redirects)
      servers.emplace_back([](pipeline& p) { p.add(http::client_codec()); });
  }

  event_loop& loop_for(const http::url& /*destination*/) override { return servers.front().channel().loop(); }

  future<std::unique_ptr<http::channel_loan>> acquire(const http::url& destination, event_loop& /*loop*/,
                                                      demand /*wanted*/) override {
    check(asked.size() < servers.size());
    const channel next = servers[asked.size()].channel();
    asked.push_back(destination);
    return completed_future<std::unique_ptr<http::channel_loan>>(std::make_unique<loan>(next));
  }

  std::deque<testing::embedded_channel> servers;
  std::vector<http::url> asked;
};

const target http_client_target([](input& in) {
  const auto supplier = std::make_shared<embedded_supplier>();
  const std::size_t limit = draw_limit(in);
  http::client_request request(in.PickValueInArray({"GET", "HEAD", "POST", "PUT"}), "https://home/a/b",
                               {{"X-Key", "secret"}}, in.PickValueInArray({"", "body"}));
  if (in.ConsumeBool()) request.headers.add("Expect", "100-continue");
  const future<http::response> page =
      http::client(supplier, {.max_body = limit, .max_redirects = most_redirects}).send(std::move(request));
  supplier->servers.front().run();

  for (std::size_t hop = 0; hop < supplier->asked.size(); ++hop) {
    testing::embedded_channel& server = supplier->servers[hop];
    const http::url& destination = supplier->asked[hop];
    check(destination.is_secure());
    check(destination.origin() == "https://home" || !server.sent().contains("\r\nX-Key: "));
    server.receive(in.ConsumeRandomLengthString());
    server.receive_fin();
  }
  check(page.is_done());
  check(!page.wait() || page.wait()->body.size() <= limit);
});

}  // namespace
}  // namespace sluice::fuzz::http_client_fuzz
