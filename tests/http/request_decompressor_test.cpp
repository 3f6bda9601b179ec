#include <sluice/http/request_decompressor.hpp>

#include <optional>

#include <sluice/http/response_compressor.hpp>
#include <sluice/http/status.hpp>
#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "http/web_visit.hpp"

namespace sluice::http::web_test::request_decompressor_test {
namespace {

using enum compression::format;

class a_request_decompressor : public ::testing::Test {
 protected:
  a_request_decompressor() {
    routes.post("/", [this](const request& asked) {
      ++whole_bodies;
      return response::text(asked.body.view())
          .with("Got", asked.headers.find("Content-Encoding").value_or("plain"))
          .with("Length", asked.headers.find("Content-Length").value_or("unknown"));
    });
    routes.any("/kept", [this](exchange asked) { kept = std::move(asked); });
  }

  pipeline_builder server(const request_decompressor_options& options = {}) {
    return [this, options](pipeline& p) {
      p.add(server_codec()).add("decompressor", request_decompressor(options)).add(routes.handler());
    };
  }

  router routes;
  int whole_bodies = 0;
  std::optional<exchange> kept;
};

TEST_F(a_request_decompressor, gives_routes_the_plain_body_however_it_was_split) {
  const std::string text = random_digits(100) + std::string(40'000, 'x');
  visit client(server());
  for (const auto& [name, kind] :
       std::vector<std::pair<std::string, compression::format>>{{"gzip", gzip},
                                                                {"X-GZIP", gzip},
                                                                {"deflate", zlib},
                                                                {"deflate", deflate},
                                                                {"identity, br", brotli},
                                                                {"zstd", zstd}}) {
    const std::string wire = request_text("POST /", {{"Content-Encoding", name}}, packed(kind, text));
    for (const std::size_t step : {std::size_t{1}, wire.size()}) {
      for (std::size_t at = 0; at < wire.size(); at += step) client.receive(wire.substr(at, step));
      const seen_response seen = only_response(client.sent());
      EXPECT_TRUE(seen.body == text) << name;
      EXPECT_EQ(seen["Got"], "plain");
      EXPECT_EQ(seen["Length"], "unknown");
    }
  }
  EXPECT_EQ(client.ask("POST /", {}, "plain").body, "plain");
  EXPECT_EQ(client.ask("POST /", {{"Content-Encoding", "identity"}}, "plain")["Length"], "5");
}

TEST_F(a_request_decompressor, refuses_an_unknown_coding_in_its_turn_and_never_asks_for_the_body) {
  for (const char* coding : {"compress", "gzip, gzip"}) {
    visit client(server());
    client.receive(
        request_text("GET /kept") +
        request_text("POST /", {{"Content-Encoding", coding}, {"Expect", "100-continue"}}, "body") +
        request_text("POST /"));
    EXPECT_EQ(client.sent(), "");
    kept->send(response(204));
    const std::string wire = client.sent();
    std::string_view rest = wire;
    EXPECT_EQ(take_response(rest).status, 204);
    EXPECT_EQ(only_response(rest).status, 415);
  }
  EXPECT_EQ(whole_bodies, 0);
}

TEST_F(a_request_decompressor, never_passes_a_corrupt_or_cut_body_for_a_whole_one) {
  const std::string good = packed(gzip, "some text");
  std::string wrong_sum = good;
  wrong_sum[good.size() - 5] ^= 1;
  for (const std::string& bad :
       {std::string("plain"), good.substr(0, good.size() - 1), good + "more", wrong_sum}) {
    EXPECT_EQ(visit(server()).ask("POST /", {{"Content-Encoding", "gzip"}}, bad).status, 400);
    visit client(server());
    EXPECT_EQ(client.ask("POST /kept", {{"Content-Encoding", "gzip"}}, bad).status, 400);
    EXPECT_EQ(status_of(kept->read_all().wait().error()), 400);
  }
  EXPECT_EQ(whole_bodies, 0);
}

TEST_F(a_request_decompressor, holds_each_body_to_its_limit) {
  visit client(server({.max_body = 50'000}));
  const auto status_for = [&](std::size_t size) {
    return client.ask("POST /", {{"Content-Encoding", "zstd"}}, packed(zstd, std::string(size, 'x'))).status;
  };
  EXPECT_EQ(status_for(50'000), 200);
  EXPECT_EQ(status_for(50'000), 200);
  EXPECT_EQ(status_for(50'001), 413);
}

TEST_F(a_request_decompressor, stops_after_any_piece_for_a_pause_and_keeps_the_end_behind_the_rest) {
  for (const auto& [name, kind] :
       {std::pair("gzip", gzip), std::pair("br", brotli), std::pair("zstd", zstd)}) {
    std::string got;
    read_pause pause;
    visit client([&](pipeline& p) {
      p.add(server_codec()).add(request_decompressor()).add([&](context& ctx, bytes piece) {
        got += piece.view();
        pause = ctx.pause_reading();
      });
    });
    const std::string text(100'000, 'x');
    client.receive(request_text("POST /", {{"Content-Encoding", name}}, packed(kind, text)));
    client.receive_fin();
    EXPECT_TRUE(client.next_read<request_head>());
    for (std::size_t most = compression::max_piece_size; most < text.size();
         most += compression::max_piece_size) {
      EXPECT_EQ(got.size(), most);
      EXPECT_FALSE(client.next_read<body_end>());
      pause = {};
      client.run();
    }
    pause = {};
    EXPECT_TRUE(client.next_read<body_end>());
    EXPECT_TRUE(got == text);
  }
}

TEST_F(a_request_decompressor, lets_the_loop_do_other_work_during_a_body_that_expands_far) {
  std::size_t got = 0;
  std::size_t got_before_task = 0;
  visit client([&](pipeline& p) {
    p.add(server_codec()).add(request_decompressor()).add([&](context& ctx, bytes piece) {
      if (got == 0) ctx.loop().execute([&] { got_before_task = got; });
      got += piece.size();
    });
  });
  client.receive(
      request_text("POST /", {{"Content-Encoding", "zstd"}}, packed(zstd, std::string(3 << 20, 'x'))));
  EXPECT_EQ(got_before_task, 1U << 20);
  EXPECT_EQ(got, 3U << 20);
}

TEST_F(a_request_decompressor, fails_the_channel_if_it_is_removed_inside_a_body) {
  visit client(server());
  const std::string wire = request_text("POST /", {{"Content-Encoding", "gzip"}}, packed(gzip, "some text"));
  client.receive(wire.substr(0, wire.size() - 4));
  client.pipeline().remove("decompressor");
  client.receive(wire.substr(wire.size() - 4));
  EXPECT_EQ(client.sent_end(), testing::output_end::reset);
  EXPECT_EQ(whole_bodies, 0);
}

/// Each piece goes back as bytes or as a source, by its size.
task<> echo_in_both_ways(exchange& client) {
  client.start({.headers = {{"Content-Type", "text/plain"}}});
  while (std::optional<bytes> piece = co_await client.read()) {
    if (piece->size() % 3 != 0) {
      co_await client.write(std::move(*piece));
    } else {
      source once(
          [data = std::move(*piece)](std::size_t /*most*/) mutable { return std::exchange(data, {}); });
      co_await client.write(std::move(once));
    }
  }
}

TEST(content_encoding, echoes_pipelined_bodies_on_a_slow_network_and_on_a_worker) {
  const std::string text = random_digits(2000) + std::string(300'000, 'x');
  const std::string requests =
      request_text("POST /", {{"Content-Encoding", "zstd"}, {"Accept-Encoding", "gzip"}},
                   packed(zstd, text)) +
      request_text("POST /", {{"Content-Encoding", "gzip"}, {"Accept-Encoding", "zstd"}}, packed(gzip, text));
  testing::simulate({.seeds = 8, .faults = testing::faults::harmless()}, [&](testing::simulation& sim) {
    std::string wire;
    loop_group workers({.threads = 1});
    loop_group loops({.threads = 1});
    router routes;
    routes.post("/", echo_in_both_ways);
    const auto serve_both_ways = [&](pipeline& p) {
      p.add(server_codec());
      sim.seed() % 2 == 0 ? p.add(response_compressor()) : p.add(offload(workers, response_compressor()));
      p.add(request_decompressor()).add(routes.handler());
    };
    server_bootstrap(loops).pipeline(serve_both_ways).bind("10.0.0.1:80").get();
    const auto gather = [&](pipeline& p) {
      p.add([&](context& /*ctx*/, bytes piece) { wire += piece.view(); });
    };
    const channel client = client_bootstrap(loops).pipeline(gather).connect("10.0.0.1:80").get();
    client.write(requests);
    client.shutdown_output();
    client.closed().get();
    std::string_view rest = wire;
    sim.check(unpacked(gzip, take_response(rest).body) == text, "the first body comes back");
    sim.check(unpacked(zstd, take_response(rest).body) == text, "the second body comes back");
  });
}

}  // namespace
}  // namespace sluice::http::web_test::request_decompressor_test
