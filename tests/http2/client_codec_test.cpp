// Below the client: streams that a user opens, pings, going away and tunnels.

#include "http2/client_peers.hpp"

namespace sluice::test::http2_client::client_codec_test {
namespace {

/// Notes what a stream's handlers see.
struct diary final : reader<http::response_head, bytes, http::body_end> {
  void on_read(context& /*ctx*/, http::response_head head) override {
    text += std::to_string(head.status) + ' ';
  }
  void on_read(context& /*ctx*/, bytes piece) override { text += piece.view(); }
  void on_read(context& /*ctx*/, http::body_end /*end*/) override { text += " end"; }
  void on_input_closed(context& /*ctx*/) override { text += '.'; }

  std::string text;
};

struct noted_stream {
  explicit noted_stream(const channel& connection)
      : link(http2::open_stream(connection, [this](pipeline& handlers) { handlers.add(seen); }).get()) {}
  noted_stream(const channel& connection, std::string_view method, std::string_view target = "/")
      : noted_stream(connection) {
    link.write(http::request(method, target, {{"Host", "h"}}));
  }

  std::string story() const {
    link.closed().get();
    return seen->text;
  }

  std::shared_ptr<diary> seen = std::make_shared<diary>();
  channel link;
};

channel connect(loop_group& loops, std::string_view where = "10.0.0.1:80") {
  return client_bootstrap(loops)
      .pipeline([](pipeline& p) { p.add(http2::client_codec()); })
      .connect(where)
      .get();
}

TEST(http2_client_codec, a_stream_past_the_limit_waits_and_each_closes_with_its_response) {
  roughly([](scene& on) {
    const channel connection = connect(on.loops);
    framed_end end = on.accept(1);
    on.sim.sleep_for(1s);
    const noted_stream first(connection, "GET");
    const noted_stream aborted(connection, "GET");
    const noted_stream last(first.link, "GET");
    EXPECT_EQ(last.link.parent(), connection);
    EXPECT_EQ(end.request(), 1);
    EXPECT_FALSE(end.gets(kind::headers));
    aborted.link.abort();
    EXPECT_FALSE(aborted.link.closed().wait());
    end.reply(1, "one");
    end.reply(end.request(), "two");
    EXPECT_EQ(first.story() + last.story(), "200 one end.200 two end.");
    EXPECT_FALSE(end.gets(kind::reset));
  });
}

TEST(http2_client_codec, a_goaway_refuses_at_once_the_streams_that_wait_or_are_unused) {
  roughly([](scene& on) {
    const channel connection = connect(on.loops);
    framed_end end = on.accept(1);
    on.sim.sleep_for(1s);
    const noted_stream running(connection, "GET");
    const noted_stream waiting(connection, "GET");
    const noted_stream unused(connection);
    end.go_away(end.request());
    for (const noted_stream* each : {&waiting, &unused})
      EXPECT_EQ(http2::reset_code_of(failure_of(each->link.closed())), reset_code::refused_stream);
    EXPECT_EQ(http2::reset_code_of(failure_of(http2::open_stream(connection, {}))),
              reset_code::refused_stream);
    end.reply(1, "one");
    EXPECT_EQ(running.story(), "200 one end.");
    EXPECT_TRUE(connection.closed().wait());
  });
}

TEST(http2_client_codec, going_away_lets_every_open_stream_have_its_exchange) {
  roughly([](scene& on) {
    on.routes.get("/", [](const http::request&) { return http::response::text("one"); });
    on.serve(http2::serve(on.routes));
    const channel connection = connect(on.loops, "10.0.0.2:80");
    const noted_stream opened(connection);
    http2::go_away(connection);
    EXPECT_EQ(http2::reset_code_of(failure_of(http2::open_stream(connection, {}))),
              reset_code::refused_stream);
    on.sim.sleep_for(a_while);
    opened.link.write(http::request("GET", "/", {{"Host", "h"}}));
    EXPECT_EQ(opened.story(), "200 one end.");
    EXPECT_TRUE(connection.closed().wait());
    EXPECT_EQ(failure_of(http2::open_stream(connection, {})), errc::closed);
  });
}

TEST(http2_client_codec, an_unused_stream_does_not_hold_up_a_shutdown) {
  calmly([](scene& on) {
    loop_group own;
    const noted_stream unused(connect(own));
    framed_end end = on.accept();
    own.shutdown(3h).get();
    EXPECT_EQ(end.next(kind::goaway).stream, 0);
  });
}

TEST(http2_client_codec, a_request_that_is_written_before_the_handshake_says_https) {
  calmly([](scene& on) {
    scripted_server secure(on.sim, on.loops, "10.0.0.2:443", identities::only().server());
    const auto build = [](pipeline& handlers) {
      handlers.add(tls::codec(identities::only().client(), "10.0.0.2")).add(http2::client_codec());
      http2::open_stream(handlers.channel(), {}).get().write(http::request("GET", "/", {{"Host", "h"}}));
    };
    client_bootstrap(on.loops).pipeline(build).connect("10.0.0.2:443").get();
    framed_end end(on.sim, secure.accept());
    end.wire.read(24);
    EXPECT_THAT(end.next(kind::headers).payload, StartsWith("\x82\x87"));  // RFC 7541, appendix A.
  });
}

TEST(http2_client_codec, a_ping_gives_the_round_trip_or_ends_a_silent_connection) {
  calmly([](scene& on) {
    const channel connection = connect(on.loops);
    framed_end end = on.accept();
    const future<duration> answered = http2::ping(connection);
    const frame asked = end.next(kind::ping);
    on.sim.sleep_for(3s);
    end.send({kind::ping, acknowledges, 0, asked.payload});
    EXPECT_GE(answered.get(), 3s);

    const noted_stream cut(connection, "GET");
    EXPECT_THAT(failure_of(http2::ping(cut.link)).message(), HasSubstr("silent"));
    EXPECT_GE(on.sim.elapsed(), 18s);
    EXPECT_EQ(failure_of(cut.link.closed()), std::errc::connection_reset);
  });
}

TEST(http2_client_codec, a_tunnel_carries_bytes_and_a_fin_each_way) {
  roughly([](scene& on) {
    on.routes.on("CONNECT", "*", [](const http::request& asked) {
      return http::response::switching(200, [target = std::string(asked.target())](pipeline& handlers) {
        handlers.channel().write(target);
        handlers.add([](context& ctx, bytes piece) { ctx.write(std::move(piece)); });
      });
    });
    on.serve(http2::serve(on.routes));
    const noted_stream tunnel(connect(on.loops, "10.0.0.2:80"), "CONNECT", "far:22");
    tunnel.link.write(" early");
    on.sim.run_until([&] { return tunnel.seen->text.ends_with("early"); });
    tunnel.link.write(" late");
    tunnel.link.shutdown_output();
    EXPECT_EQ(tunnel.story(), "200 far:22 early late.");
  });
}

TEST(http2_client_codec, a_tunnel_that_is_refused_ends_with_that_response) {
  roughly([](scene& on) {
    const noted_stream tunnel(connect(on.loops), "CONNECT", "far:22");
    framed_end end = on.accept();
    end.reply(end.request(), "no", "403");
    EXPECT_EQ(tunnel.story(), "403 no end.");
  });
}

}  // namespace
}  // namespace sluice::test::http2_client::client_codec_test
