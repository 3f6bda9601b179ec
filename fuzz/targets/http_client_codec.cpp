// The client's codec: its verdict on a server's bytes does not depend on the splits, and has a sound shape.

#include <algorithm>

#include <sluice/http/client_codec.hpp>

#include "harness.hpp"

namespace sluice::fuzz {
namespace {

/// Passes on each head, and each body once it is whole.
struct response_printer final : reader<http::response_head&&, bytes, http::body_end> {
  void on_read(context& ctx, http::response_head&& head) override {
    check(!std::exchange(is_in_body, head.has_body));
    ctx.pass((head.status < 200 ? "interim " : "final ") + std::to_string(head.status) +
             std::string(head.headers.text()));
  }
  void on_read(context& /*ctx*/, bytes piece) override {
    check(is_in_body);
    body += piece.view();
  }
  void on_read(context& ctx, http::body_end end) override {
    check(std::exchange(is_in_body, false));
    ctx.pass("body " + std::exchange(body, {}) + std::string(end.trailers.text()));
  }

  std::string body;
  bool is_in_body = false;
};

const target http_client_codec_target([](input& in) {
  const std::size_t max_head = 16 + draw_limit(in);
  std::vector<http::request_head> asked;
  for (int count = in.ConsumeIntegralInRange(0, 3); count > 0; --count) {
    asked.emplace_back(in.PickValueInArray({"GET", "HEAD", "CONNECT"}), "/", http::headers{{"Host", "h"}});
  }
  if (in.ConsumeBool() && !asked.empty()) asked.back().headers.add("Connection", "close");
  const results seen = decode_stream(in, [&](pipeline& p) {
                         p.add(http::client_codec({.max_head = max_head})).add(response_printer());
                         for (const http::request_head& each : asked) p.channel().write(each);
                       }).results;

  const auto starts_with = [](std::string_view start) {
    return [start](const std::string& each) { return each.starts_with(start); };
  };
  check(std::ranges::count_if(seen, starts_with("final ")) <= std::ssize(asked));
  check(std::ranges::end(seen) - std::ranges::find_if(seen, starts_with("error: ")) <= 1);
});

}  // namespace
}  // namespace sluice::fuzz
