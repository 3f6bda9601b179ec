// The clients of SOCKS5 and HTTP proxies, alone and in a row. Whatever a proxy says and however it is split,
// either it fails and nothing of the program's has left, or the tunnel stands and the stream's end
// arrives.

#include <sluice/http/client_tunnel.hpp>
#include <sluice/socks.hpp>

#include "harness.hpp"

namespace sluice::fuzz::tunnels_fuzz {
namespace {

proxy_hop draw_proxy(input& in) {
  const std::string user = in.ConsumeBool() ? "ada" : "";
  if (in.ConsumeBool()) return socks::proxy("p.test:1", {.user = user});
  return http::proxy("http://p.test", {.user = user, .max_head = 16 + draw_limit(in)});
}

/// Takes the socket's place, since a failure aborts, and what an abort drops depends on the splits.
struct output_log final : writer<chain> {
  explicit output_log(results& runs) : runs(&runs) { runs.emplace_back(); }
  void on_write(context& /*ctx*/, chain data) override { runs->back() += data.to_string(); }

  results* runs;
};

const target tunnels_target([](input& in) {
  std::vector<proxy_hop> proxies{draw_proxy(in)};
  if (in.ConsumeBool()) proxies.push_back(draw_proxy(in));
  results written;
  const testing::decoded_stream whole = decode_stream(in, [&](pipeline& p) {
    p.add(output_log(written));
    for (const proxy_hop& each : proxies) each.add_handlers(p, *endpoint::parse("a.test:1"));
    p.add([](context& ctx, bytes data) {
      for (const char each : data.view()) ctx.pass(std::string(1, each));
    });
    p.channel().write("<early>");
  });

  check_equal(written, results(written.size(), written.front()));
  // The results leave out a connection that has ended, as they do a reset.
  if (!written.front().contains("<early>"))
    return check(whole.results.empty() ||
                 (whole.results.size() == 1 && whole.results[0].starts_with("error: ")));
  std::string delivered;
  for (const std::string& each : whole.results) delivered += each;
  check(written.front().ends_with("<early>") && whole.stream.ends_with(delivered));
});

}  // namespace
}  // namespace sluice::fuzz::tunnels_fuzz
