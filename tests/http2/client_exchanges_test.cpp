// The client's calls do over HTTP/2 what they do over HTTP/1.1.

#include <sluice/compression/compressor.hpp>

#include "http2/client_peers.hpp"

namespace sluice::test::http2_client::client_exchanges_test {
namespace {

constexpr std::size_t large = std::size_t{3} << 20;
constexpr http2::options small_windows{.initial_window = 16 << 10, .max_window = 16 << 10};

task<> echo(http::exchange& client) {
  client.start({});
  while (std::optional<bytes> piece = co_await client.read()) co_await client.write(std::move(*piece));
  client.finish(client.request().trailers);
}

std::size_t size_of_rest(http::response_stream& stream) {
  std::size_t size = 0;
  while (const std::optional<bytes> piece = stream.read().get()) size += piece->size();
  return size;
}

TEST(http2_client_exchanges, the_server_sees_the_target_the_host_and_the_fields_that_may_be_sent) {
  calmly([](scene& on) {
    const auto describe = [](const http::request& asked) {
      return http::response::text(std::string(asked.target()) + ' ' + std::string(asked.headers.text()));
    };
    on.serve(http2::serve(on.routes.otherwise(describe)));
    const http::client plain = on.client({}, {.decompress = false, .user_agent = ""});
    const http::headers fields{
        {"Connection", "close"}, {"X-Mine", "Kept"}, {"TE", "gzip"}, {"Upgrade", "other"}};
    EXPECT_EQ(body_of(plain.get(own_url("/a?b=c#d"), fields)), "/a?b=c host: 10.0.0.2\r\nx-mine: Kept\r\n");
    EXPECT_EQ(body_of(plain.send({"POST", own_url(), {{"Host", "named"}}})),
              "/ host: named\r\ncontent-length: 0\r\n");

    for (const auto& [target, seen] : {std::pair("*", "* host: 10.0.0.2\r\n"),
                                       {"http://user@far:81/a@b?c", "/a@b?c host: far:81\r\n"},
                                       {"http://far?c", "/?c host: far\r\n"}}) {
      http::client_request asked("OPTIONS", own_url());
      asked.target = target;
      EXPECT_EQ(body_of(plain.send(std::move(asked))), seen);
    }
    EXPECT_EQ(on.accepted.size(), 1);
  });
}

TEST(http2_client_exchanges, follows_a_redirect_with_its_body_and_decompresses) {
  roughly([](scene& on) {
    on.routes.put("/moved", [](const http::request&) {
      return http::response::text("It has moved.", 307).with("Location", "/packed");
    });
    on.routes.put("/packed", [](const http::request& asked) {
      chain packed;
      compression::compressor packer(compression::format::gzip);
      packer.compress(asked.body.view(), packed);
      packer.finish(packed);
      return http::response(200, "text/plain", packed.flatten()).with("Content-Encoding", "gzip");
    });
    on.serve(http2::serve(on.routes));
    const std::string text(20'000, 't');
    EXPECT_EQ(body_of(on.web.send({"PUT", own_url("/moved"), {}, text})), text);
    EXPECT_EQ(on.accepted.size(), 1);
  });
}

TEST(http2_client_exchanges, both_bodies_flow_at_once_and_end_with_their_trailers) {
  roughly([](scene& on) {
    on.serve(http2::serve(on.routes.post("/", echo)));
    http::client_exchange both = on.web.start({"POST", own_url()});
    http::response_stream stream = both.response.get();
    for (const std::string_view piece : {"a", "b"}) {
      both.body.write(piece).get();
      EXPECT_EQ(stream.read().get().value(), piece);
    }
    both.body.finish({{"Sum", "2"}});
    EXPECT_FALSE(stream.read().get());
    EXPECT_EQ(stream.trailers().find("sum"), "2");
  });
}

TEST(http2_client_exchanges, an_unread_response_stops_its_own_request_and_holds_up_no_other) {
  calmly([](scene& on) {
    on.serve(http2::serve(on.routes.post("/", echo), {.stall_timeout = 3h}, small_windows));
    const http::client web = on.client({.multiplexing = small_windows});
    const auto taken = std::make_shared<std::size_t>();
    http::response_stream unread = web.open({"POST", own_url(), {}, counted_source(large, taken)}).get();
    on.sim.sleep_for(5min);
    EXPECT_LT(*taken, large / 3);
    EXPECT_EQ(body_of(web.send({"POST", own_url(), {}, std::string(100'000, 'o')})).size(), 100'000);
    EXPECT_EQ(size_of_rest(unread), large);
    EXPECT_EQ(on.accepted.size(), 1);
  });
}

TEST(http2_client_exchanges, a_whole_response_that_is_unread_outlasts_its_connection) {
  calmly([](scene& on) {
    constexpr std::size_t size = 400'000;
    on.routes.get("/", [](const http::request&) { return http::response::text(std::string(size, 'x')); });
    on.serve(http2::serve(on.routes));
    http::response_stream unread = on.web.open({"GET", own_url()}).get();
    on.sim.sleep_for(a_while);
    on.accepted.at(0).abort();
    on.sim.sleep_for(a_while);
    EXPECT_EQ(size_of_rest(unread), size);
  });
}

TEST(http2_client_exchanges, an_early_response_stands_when_the_server_stops_the_request) {
  for (const char* status : {"200", "413"}) {
    roughly([&](scene& on) {
      framed_end end = on.warm_up(on.web);
      end.set_window(1000);
      on.sim.sleep_for(1s);
      const page early =
          on.web.send({"PUT", home_url, {}, counted_source(huge, std::make_shared<std::size_t>())});
      end.reply(end.request(), "enough", status);
      end.reset(3, reset_code::no_error);
      EXPECT_EQ(body_of(early), "enough");

      http::client_exchange both = on.web.start({"PUT", home_url});
      end.reply(end.request(), "enough", status);
      end.reset(5, reset_code::no_error);
      EXPECT_EQ(body_of(both.response.get().read_all()), "enough");
      EXPECT_EQ(failure_of(both.body.write(std::string(100'000, 'x'))), errc::closed);
    });
  }
}

TEST(http2_client_exchanges, a_server_that_has_accepted_a_request_gets_the_rest_of_it) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web);
    end.set_window(0);
    on.sim.sleep_for(1s);
    const page early = post(on.web, "the rest");
    end.reply(end.request(), "accepted");
    on.sim.sleep_for(a_while);
    end.set_window(100);
    const frame rest = end.next(kind::data);
    EXPECT_EQ(rest.payload, "the rest");
    EXPECT_EQ(rest.flags, end_stream);
    EXPECT_EQ(body_of(early), "accepted");
  });
}

TEST(http2_client_exchanges, a_body_that_fails_or_stalls_is_reset_and_never_ended) {
  calmly([](scene& on) {
    framed_end end = on.warm_up(on.web);
    const auto expect_reset = [&] { EXPECT_EQ(end.next(kind::reset).stream, end.request()); };
    {
      http::client_exchange dropped = on.web.start({"PUT", home_url});
      dropped.body.write("a part").get();
      EXPECT_EQ(end.next(kind::data).flags, 0);
    }
    expect_reset();
    for (const char* length : {"1", "3"}) {
      http::client_exchange wrong = on.web.start({"PUT", home_url, {{"Content-Length", length}}});
      on.sim.sleep_for(100ms);
      (void)wrong.body.write("ab");
      wrong.body.finish();
      EXPECT_EQ(failure_of(wrong.response), std::errc::invalid_argument);
      expect_reset();
    }
    const page stalled = on.web.send({"PUT", home_url, {}, std::string(500'000, 'x')});
    EXPECT_THAT(failure_of(stalled).message(), HasSubstr("stopped reading"));
    expect_reset();
    while (end.gets(kind::data)) EXPECT_EQ(end.next(kind::data).flags, 0);
  });
}

TEST(http2_client_exchanges, a_body_waits_for_the_go_ahead_and_interim_responses_are_shown) {
  roughly([](scene& on) {
    const http::client web = on.client({}, {.continue_timeout = 1h});
    framed_end end = on.warm_up(web);
    http::client_request asked("PUT", home_url, {{"Expect", "100-continue"}}, "body");
    std::vector<int> shown;
    asked.on_interim = [&](const http::response_head& head) { shown.push_back(head.status); };
    const page wanted = web.send(std::move(asked));
    end.fields(end.request(), {{":status", "103"}});
    EXPECT_FALSE(end.gets(kind::data));
    end.fields(3, {{":status", "100"}});
    end.reply(3, end.next(kind::data).payload);
    EXPECT_EQ(body_of(wanted), "body");
    EXPECT_EQ(shown, (std::vector{103, 100}));

    const page refused = web.send({"PUT", home_url, {{"Expect", "100-continue"}}, "secret"});
    end.reply(end.request(), "no", "403");
    EXPECT_EQ(refused.get().status, 403);
    while (end.next(kind::reset).stream != 5) continue;
    EXPECT_EQ(end.gets(kind::data) ? end.next(kind::data).payload : "", "");
  });
}

TEST(http2_client_exchanges, a_response_without_a_body_needs_no_end_and_frees_its_stream) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web, 1);
    for (const auto& [method, status] : {std::pair("HEAD", "200"), {"GET", "304"}, {"HEAD", "404"}}) {
      const page empty = on.web.send({method, home_url});
      end.fields(end.request(), {{":status", status}, {"content-length", "5"}});
      EXPECT_EQ(body_of(empty), "");
    }
  });
}

TEST(http2_client_exchanges, a_response_that_is_cut_malformed_or_too_large_fails_alone) {
  roughly([](scene& on) {
    const http::client web = on.client({.connections = {.codec = {.max_head = 128}}}, {.max_body = 10});
    framed_end end = on.warm_up(web);
    const page bystander = web.get(home_url);
    const std::uint32_t its_stream = end.request();
    const auto failure_after = [&](std::initializer_list<http::field> head, const frame& last) {
      const page spoilt = web.get(home_url);
      const std::uint32_t stream = end.request();
      end.fields(stream, head);
      end.send({last.type, last.flags, stream, last.payload});
      return failure_of(spoilt);
    };
    const frame body{kind::data, end_stream, 0, "ab"};
    const http::field good{":status", "200"};
    EXPECT_EQ(http2::reset_code_of(failure_after({good, {"content-length", "3"}}, body)),
              reset_code::protocol_error);
    EXPECT_EQ(http2::reset_code_of(failure_after({good, {"Upper", "case"}}, body)),
              reset_code::protocol_error);
    EXPECT_EQ(http2::reset_code_of(failure_after({{":status", "101"}}, body)), reset_code::protocol_error);
    EXPECT_EQ(http2::reset_code_of(failure_after({good}, {kind::reset, 0, 0, big_endian(0)})),
              reset_code::no_error);
    EXPECT_EQ(failure_after({{":status", "099"}}, body), errc::malformed);
    EXPECT_EQ(failure_after({good, {"long", std::string(100, 'x')}}, body), errc::too_long);
    EXPECT_EQ(failure_after({good}, {kind::data, 0, 0, "eleven long"}), errc::too_long);
    end.reply(its_stream, "whole");
    EXPECT_EQ(body_of(bystander), "whole");
  });
}

}  // namespace
}  // namespace sluice::test::http2_client::client_exchanges_test
