#include <sluice/http/response_compressor.hpp>

#include <optional>

#include <sluice/http/event_sender.hpp>

#include "http/web_visit.hpp"
#include "support/log_capture.hpp"
#include "support/temporary_file.hpp"
#include "support/thrown_by.hpp"

namespace sluice::http::web_test::response_compressor_test {
namespace {

using enum compression::format;
using testing::output_end;

const std::vector<std::pair<std::string, compression::format>> all_codings{
    {"gzip", gzip}, {"br", brotli}, {"zstd", zstd}};

/// The test plays the route.
struct compressed_visit : visit {
  explicit compressed_visit(const response_compressor_options& options = {})
      : visit([&](sluice::pipeline& p) {
          p.add(server_codec()).add("compressor", response_compressor(options));
        }) {}

  void want(std::string_view codings) { receive(request_text("GET /", {{"Accept-Encoding", codings}})); }

  void start(headers fields = {}) {
    channel().write(response_head{.headers = fields.add("Content-Type", "text/plain"), .has_body = true});
  }

  seen_response answer(response whole, std::string_view line = "GET /",
                       headers fields = {{"Accept-Encoding", "gzip"}}) {
    receive(request_text(line, std::move(fields)));
    channel().write(std::move(whole));
    return only_response(sent(), line.starts_with("HEAD"));
  }
};

const std::string page = random_digits(2000);

response page_with(std::string_view name, std::string_view value, int status = 200) {
  return response::html(page, status).with(name, value);
}

TEST(a_response_compressor, compresses_a_whole_body_and_mends_its_head) {
  for (const auto& [name, kind] : all_codings) {
    const seen_response seen = compressed_visit().answer(page_with("ETag", "\"1\"")
                                                             .with("Content-Length", "2000")
                                                             .with("Accept-Ranges", "bytes")
                                                             .with("Vary", "Origin"),
                                                         "GET /", {{"Accept-Encoding", name}});
    EXPECT_EQ(unpacked(kind, seen.body), page);
    EXPECT_LT(seen.body.size(), page.size());
    EXPECT_EQ(seen["Content-Encoding"], name);
    EXPECT_EQ(seen["Content-Length"], std::to_string(seen.body.size()));
    EXPECT_EQ(seen["ETag"], "W/\"1\"");
    EXPECT_EQ(seen["Vary"], "Origin, Accept-Encoding");
    EXPECT_EQ(seen["Accept-Ranges"], "(none)");
  }
}

TEST(a_response_compressor, keeps_to_its_own_level_beside_another_on_the_same_loop) {
  compressed_visit packing;
  compressed_visit storing({.gzip_level = 0});
  const std::string first = packing.answer(response::html(page)).body;
  EXPECT_GT(storing.answer(response::html(page)).body.size(), page.size());
  EXPECT_EQ(packing.answer(response::html(page)).body, first);
  EXPECT_LT(first.size(), page.size());
}

TEST(a_response_compressor, gives_each_pipelined_request_the_coding_that_it_likes_best) {
  const std::vector<std::pair<std::string, std::string>> cases{{"gzip, br, zstd", "zstd"},
                                                               {"gzip, br", "br"},
                                                               {"br;q=0.5, GZIP", "gzip"},
                                                               {"*, zstd;q=0", "br"},
                                                               {"deflate", "(none)"},
                                                               {"*;q=0", "(none)"},
                                                               {"", "(none)"}};
  compressed_visit client;
  for (const auto& each : cases) client.want(each.first);
  for (const auto& [accepted, coding] : cases) {
    client.channel().write(response(103));
    EXPECT_EQ(only_response(client.sent()).status, 103);
    client.channel().write(page_with("Vary", "accept-encoding"));
    const seen_response seen = only_response(client.sent());
    EXPECT_EQ(seen["Content-Encoding"], coding) << accepted;
    EXPECT_EQ(seen["Vary"], "accept-encoding");
  }
}

TEST(a_response_compressor, tells_caches_also_when_this_client_takes_no_coding) {
  const seen_response seen = compressed_visit().answer(page_with("ETag", "\"1\""), "GET /", {});
  EXPECT_EQ(seen.body, page);
  EXPECT_EQ(seen["Vary"], "Accept-Encoding");
  EXPECT_EQ(seen["ETag"], "\"1\"");
}

TEST(a_response_compressor, leaves_alone_what_it_must_not_or_need_not_compress) {
  compressed_visit client;
  EXPECT_EQ(client.answer(response::text(page.substr(0, 1024)))["Content-Encoding"], "gzip");
  EXPECT_EQ(client.answer(response::text(page.substr(0, 1023))).body, page.substr(0, 1023));
  EXPECT_EQ(client.answer({200, "image/png", page}).body, page);
  EXPECT_EQ(client.answer({200, "", page})["Vary"], "(none)");
  EXPECT_EQ(client.answer(page_with("Content-Encoding", "br")).body, page);
  EXPECT_EQ(client.answer(page_with("Cache-Control", "public, No-Transform")).body, page);
  EXPECT_EQ(client.answer(page_with("Content-Digest", "sha-256=:AA==:")).body, page);
  EXPECT_EQ(client.answer(page_with("Content-Range", "bytes 0-1999/9000", 206)).body, page);
  EXPECT_EQ(client.answer(page_with("A", "b", 204))["Content-Encoding"], "(none)");
  EXPECT_EQ(compressed_visit({.min_size = 0}).answer(response::text(""))["Content-Length"], "0");
}

TEST(a_response_compressor, follows_its_options) {
  compressed_visit client(
      {.min_size = 1, .zstd_level = {}, .compresses = [](auto type) { return type == "a/b"; }});
  EXPECT_EQ(client.answer({200, "a/b", "x"}, "GET /", {{"Accept-Encoding", "zstd, br"}})["Content-Encoding"],
            "br");
  EXPECT_EQ(client.answer(response::text(page)).body, page);
  EXPECT_EQ(test::thrown_by([] { response_compressor({.gzip_level = 10}); }), std::errc::invalid_argument);
  for (const char* type : {"Text/CSS", "application/json ; a=b", "image/svg+xml"})
    EXPECT_TRUE(is_compressible(type));
  for (const char* type : {"font/woff2", "application/zip; a=/json", "text/event-stream", ""})
    EXPECT_FALSE(is_compressible(type));
}

TEST(a_response_compressor, keeps_head_and_304_in_step_with_get) {
  compressed_visit client;
  const seen_response head = client.answer(page_with("ETag", "\"1\""), "HEAD /");
  EXPECT_EQ(head["Content-Encoding"], "gzip");
  EXPECT_EQ(head["ETag"], "W/\"1\"");
  EXPECT_EQ(head["Content-Length"], "(none)");
  for (const std::string cached : {"\"1\"", "W/\"1\""}) {
    const seen_response seen = client.answer(response(304).with("ETag", "\"1\""), "GET /",
                                             {{"Accept-Encoding", "gzip"}, {"If-None-Match", cached}});
    EXPECT_EQ(seen["ETag"], cached);
    EXPECT_EQ(seen["Vary"], "Accept-Encoding");
  }
}

TEST(a_response_compressor, lets_a_client_read_each_server_sent_event_at_once) {
  for (const auto& [name, kind] : all_codings) {
    std::optional<event_sender> events;
    router routes;
    routes.get("/", [&](exchange asked) { events.emplace(std::move(asked)); });
    const response_compressor_options all{.compresses = [](std::string_view /*type*/) { return true; }};
    visit client(
        [&](pipeline& p) { p.add(server_codec()).add(response_compressor(all)).add(routes.handler()); });
    client.receive(request_text("GET /", {{"Accept-Encoding", name}}));
    (void)events->send({.data = "one"});
    std::string wire = client.sent();
    EXPECT_EQ(unpacked(kind, only_response(wire).body), "data: one\n\n(unended)");
    (void)events->send({.data = "two"});
    events.reset();
    EXPECT_EQ(unpacked(kind, only_response(wire + client.sent()).body), "data: one\n\ndata: two\n\n");
  }
}

TEST(a_response_compressor, keeps_text_files_and_later_responses_in_order) {
  const std::string large = random_digits(300'000);
  for (const auto& [name, kind] : all_codings) {
    compressed_visit client;
    for (int i = 0; i < 3; ++i) client.want(name);
    client.set_peer_reading(false);
    client.start({{"Content-Length", std::to_string(large.size() + 3)}});
    client.channel().write("a");
    client.channel().write(test::file_holding(large));
    client.channel().write("b");
    client.run();
    client.channel().write("c");
    client.channel().write(body_end{{{"Sum", "1"}}});
    client.channel().write(response::text(large));
    client.channel().write(response(200, "text/plain", test::file_holding(page)));
    client.set_peer_reading(true);

    const std::string wire = client.sent();
    std::string_view rest = wire;
    const seen_response first = take_response(rest);
    EXPECT_TRUE(unpacked(kind, first.body) == "a" + large + "bc");
    EXPECT_EQ(first.trailers, "Sum: 1");
    EXPECT_TRUE(unpacked(kind, take_response(rest).body) == large);
    EXPECT_EQ(unpacked(kind, only_response(rest).body), page);
    EXPECT_EQ(client.channel().queued_bytes(), 0U);
  }
}

TEST(a_response_compressor, reads_a_source_only_as_fast_as_the_client_takes_it) {
  std::size_t made = 0;
  compressed_visit client;
  client.want("zstd");
  client.set_peer_reading(false);
  client.channel().write(response(200, "text/plain", source([&](std::size_t most) {
                                    made += most;
                                    return bytes::wrap(random_digits(made).substr(made - most));
                                  })));
  client.run();
  EXPECT_THAT(made, ::testing::AllOf(::testing::Gt(0U), ::testing::Lt(512U << 10)));
}

TEST(a_response_compressor, counts_what_waits_to_be_compressed_towards_the_water_marks) {
  const std::string zeros(10'000, '0');
  for (const bool is_behind_file : {false, true}) {
    compressed_visit client;
    client.want("zstd");
    client.start();
    if (is_behind_file) client.channel().write(test::file_holding(page));
    std::size_t written = 0;
    for (; client.channel().is_writable() && written < 100; ++written) {
      client.channel().write(zeros);
      if (is_behind_file) client.channel().flush();
    }
    EXPECT_LE(written, 7U);
    client.run();
    EXPECT_TRUE(client.channel().is_writable());
  }
}

TEST(a_response_compressor, gives_a_body_that_fails_no_trailer) {
  const test::log_capture quiet;
  const auto throws_later = [is_first = true](std::size_t most) mutable {
    if (!std::exchange(is_first, false)) throw std::runtime_error("broken");
    return bytes::wrap(std::string(most, 'x'));
  };
  const std::vector<std::function<void(compressed_visit&)>> failures{
      [](compressed_visit& client) { client.channel().fail(error(std::errc::io_error, "test")); },
      [](compressed_visit& client) { client.channel().close(); },
      [](compressed_visit& client) { client.pipeline().remove("compressor"); },
      [](compressed_visit& client) { client.channel().write("short"); },
      [](compressed_visit& client) { client.channel().write(std::string(100'000, 'x')); },
      [](compressed_visit& client) { client.channel().write(test::file_holding("short")); },
      [&](compressed_visit& client) { client.channel().write(source(throws_later)); }};
  for (std::size_t i = 0; i < failures.size(); ++i) {
    SCOPED_TRACE(i);
    compressed_visit client;
    client.want("gzip");
    client.start({{"Content-Length", "100000"}});
    client.channel().write(page);
    client.run();
    failures[i](client);
    client.channel().write(body_end());
    client.advance(std::chrono::seconds(1));  // The reset waits until what was sent has arrived.
    const seen_response seen = only_response(client.sent());
    EXPECT_THAT(unpacked(gzip, seen.body),
                ::testing::AllOf(::testing::StartsWith(page), ::testing::EndsWith("(unended)")));
    EXPECT_FALSE(seen.is_whole);
    EXPECT_EQ(client.sent_end(), output_end::reset);
  }
}

TEST(a_response_compressor, compresses_for_http_1_0_and_leaves_with_the_codec_at_an_upgrade) {
  compressed_visit old;
  old.receive("GET / HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n");
  old.channel().write(response(200, "text/plain", test::file_holding(page)));
  EXPECT_EQ(unpacked(gzip, only_response(old.sent()).body), page);
  EXPECT_EQ(old.sent_end(), output_end::fin);

  compressed_visit client;
  client.answer(response::switching(101, [](pipeline& /*handlers*/) {}), "GET /",
                {{"Accept-Encoding", "gzip"}, {"Connection", "upgrade"}, {"Upgrade", "other"}});
  client.channel().write(page);
  EXPECT_EQ(client.sent(), page);
}

}  // namespace
}  // namespace sluice::http::web_test::response_compressor_test
