// How a stream's channel ends, and what handlers may do to it and to its connection at any time.

#include "http2/server_stage.hpp"

namespace sluice::test::h2::stream_endings_test {
namespace {

TEST(a_streams_channel, closes_cleanly_when_both_messages_are_complete) {
  bare_codec server;
  const opened_stream& asked = server.open(post(1) + last_data(1, "a"));
  EXPECT_EQ(asked.own.parent(), server.peer.channel());
  EXPECT_TRUE(server.peer.after(10min).is_open());
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "end"));
  const tracked_write written = asked.own.write_tracked(plain(std::string(100 * kib, 'x')));
  EXPECT_TRUE(server.peer.stream(1).has_ended);
  EXPECT_TRUE(written.done().is_done() && written.done().wait());
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "end", "FIN", "inactive"));
  EXPECT_FALSE(code_of(asked.own.closed()));
}

TEST(a_streams_channel, gets_the_code_of_the_peers_reset_and_sends_none_back) {
  bare_codec server;
  for (unsigned code = 0; code <= 14; ++code) {
    const unsigned id = 2 * code + 1;
    const opened_stream& asked = server.open(post(id));
    const read_pause pause = asked.own.pause_reading();
    EXPECT_EQ(server.peer.says(data(id, "a") + reset(id, code)).answer(id), "");
    EXPECT_THAT(asked.seen, ElementsAre("POST /", "error", "inactive"));
    EXPECT_EQ(asked.failure.value(), std::errc::connection_reset);
    EXPECT_EQ(http2::reset_code_of(*asked.failure),
              code < 14 ? static_cast<reset_code>(code) : reset_code::internal_error);
  }
  EXPECT_THAT(server.log.lines(), IsEmpty());
  EXPECT_EQ(http2::reset_code_of(error(std::errc::connection_reset, "read")), std::nullopt);
}

TEST(a_streams_channel, that_fails_sends_what_is_written_and_then_the_code) {
  bare_codec server({.start = magic + initial_window(1)});
  const opened_stream& asked = server.open(get(1));
  asked.write(open_head(), "ab");
  asked.own.fail(http2::reset_error(reset_code::enhance_your_calm));
  EXPECT_EQ(server.peer.after(1s).answer(1), "200 a...");
  EXPECT_EQ(server.peer.says(grant(1, 1)).after(1s).answer(1), "200 ab... ENHANCE_YOUR_CALM");

  server.open(get(3)).write(open_head());
  server.streams[1].own.fail(error(errc::malformed, "test"));
  EXPECT_EQ(server.peer.after().answer(3), "200... INTERNAL_ERROR");
}

TEST(a_streams_channel, never_sends_a_code_that_would_mislead) {
  bare_codec server;
  server.open(get(1)).own.fail(http2::reset_error(reset_code::refused_stream));
  server.open(get(3)).write(open_head());
  server.streams[1].own.fail(http2::reset_error(reset_code::refused_stream));
  server.open(get(5)).write(open_head());
  server.streams[2].own.fail(http2::reset_error(reset_code::no_error));
  EXPECT_EQ(server.peer.after().answer(1), "REFUSED_STREAM");
  EXPECT_EQ(server.peer.answer(3), "200... INTERNAL_ERROR");
  EXPECT_EQ(server.peer.answer(5), "200... INTERNAL_ERROR");
}

TEST(a_streams_channel, is_reset_by_an_abort_or_by_a_close_before_the_end) {
  bare_codec server;
  server.open(get(1)).write(plain("dropped"));
  server.streams[0].own.abort();
  server.open(get(3)).own.close();
  server.open(get(5)).write(open_head(), "a");
  server.peer.run();
  server.streams[2].own.close();
  server.open(post(7)).write(plain("whole"));
  server.streams[3].own.close();
  EXPECT_EQ(server.peer.answer(1), "CANCEL");
  EXPECT_EQ(server.peer.answer(3), "CANCEL");
  EXPECT_EQ(server.peer.answer(5), "200 a... INTERNAL_ERROR");
  EXPECT_EQ(server.peer.answer(7), "200 whole NO_ERROR");
  EXPECT_EQ(code_of(server.streams[2].own.closed()), errc::truncated);
}

TEST(a_streams_channel, whose_builder_or_handler_throws_is_reset_alone) {
  const log_capture log;
  unsigned built = 0;
  client peer(http2::serve([&](pipeline& p) {
    if (++built == 1) throw std::runtime_error("no pipeline");
    p.add([](context& ctx, http::request_head asked) {
      if (asked.path() == "/bad") throw std::runtime_error("no answer");
      ctx.write(plain("fine"));
    });
  }));
  peer.receive(post(1) + last_data(1, "a") + get(3, "/bad") + get(5));
  EXPECT_EQ(peer.answer(1) + " " + peer.answer(3) + " " + peer.answer(5),
            "INTERNAL_ERROR INTERNAL_ERROR 200 fine");
  EXPECT_EQ(only(log.lines(), "error [").size(), 2U);
}

TEST(a_streams_handler, that_closes_the_connection_loses_no_answer_of_that_read) {
  bare_codec server;
  server.then = [](context& ctx, const std::string& note) {
    if (note.starts_with("GET")) ctx.write(plain(note));
    if (note == "GET /last") ctx.channel().parent().close();
  };
  server.peer.receive(get(1) + post(3) + get(5, "/last") + get(7));
  EXPECT_EQ(server.peer.answer(1) + ", " + server.peer.answer(5), "200 GET /, 200 GET /last");
  EXPECT_THAT(server.peer.goaways(), ElementsAre("5 NO_ERROR"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
  EXPECT_EQ(server.streams.size(), 3U);
  EXPECT_THAT(server.streams[1].seen, ElementsAre("POST /", "error", "inactive"));
}

TEST(a_streams_handler, that_fails_or_aborts_the_connection_lets_no_later_request_run) {
  for (const bool aborts : {false, true}) {
    bare_codec server;
    server.then = [&](context& ctx, const std::string& note) {
      if (note != "GET /") return;
      ctx.write(plain("a"));
      aborts ? ctx.channel().parent().abort() : ctx.channel().parent().fail(error(errc::malformed, "test"));
    };
    EXPECT_EQ(server.peer.says(get(1) + get(3)).after().answer(1), aborts ? "" : "200 a");
    EXPECT_EQ(server.streams.size(), 1U);
    EXPECT_EQ(server.peer.sent_end(), output_end::reset);
  }
}

using deed = std::function<void(context&, bare_codec&)>;

void remove_codec(context& /*ctx*/, bare_codec& server) {
  if (server.peer.pipeline().find_context("codec") != nullptr) server.peer.pipeline().remove("codec");
}

const std::vector<deed> deeds{
    [](context& ctx, bare_codec& /*server*/) { ctx.close(); },
    [](context& ctx, bare_codec& /*server*/) { ctx.abort(); },
    [](context& ctx, bare_codec& /*server*/) { ctx.shutdown_output(); },
    [](context& ctx, bare_codec& /*server*/) { ctx.fail(error(errc::malformed, "test")); },
    [](context& ctx, bare_codec& /*server*/) { ctx.pipeline().remove(ctx); },
    [](context& /*ctx*/, bare_codec& /*server*/) { throw std::runtime_error("test"); },
    [](context& ctx, bare_codec& /*server*/) { http2::go_away(ctx.channel()); },
    [](context& /*ctx*/, bare_codec& server) { server.peer.channel().close(); },
    [](context& /*ctx*/, bare_codec& server) { server.peer.channel().abort(); },
    [](context& /*ctx*/, bare_codec& server) { server.peer.channel().flush(); },
    [](context& /*ctx*/, bare_codec& server) { server.peer.channel().shutdown_output(); },
    [](context& /*ctx*/, bare_codec& server) { server.peer.channel().fail(error(errc::malformed, "test")); },
    [](context& /*ctx*/, bare_codec& server) {
      for (const opened_stream& each : server.streams) each.own.abort();
    },
    remove_codec};

/// Returns whether there was such a call.
bool do_in_call(const deed& act, unsigned calls_before) {
  const std::string large(20'000, 'x');
  bool has_acted = false;
  bare_codec server;
  server.then = [&](context& ctx, const std::string& note) {
    if ((note == "GET /" || note.starts_with("end")) && ctx.channel().is_open()) ctx.write(plain(large));
    if (calls_before-- != 0) return;
    has_acted = true;
    act(ctx, server);
  };
  server.peer.receive(get(1) + post(3) + data(3, "a") + post(5) + post(7) + reset(5) + last_data(3, "b") +
                      get(9));
  server.peer.after(100s).receive_reset();
  server.then = {};
  for (const opened_stream& each : server.streams) {
    EXPECT_EQ(each.own.state(), channel_state::closed);
    if (!only(each.seen, "end").empty()) {
      EXPECT_EQ(each.body, "ab");
    }
  }
  for (const auto& [id, got] : server.peer.heard().streams) {
    if (got.has_ended && got.statuses == "200") {
      EXPECT_EQ(got.body.size(), large.size()) << id;
    }
  }
  return has_acted;
}

TEST(a_streams_handler, may_end_or_edit_any_channel_from_any_call) {
  for (std::size_t index = 0; index < deeds.size(); ++index) {
    unsigned calls = 0;
    for (bool goes_on = true; goes_on; ++calls) {
      SCOPED_TRACE("deed " + std::to_string(index) + " in call " + std::to_string(calls));
      goes_on = do_in_call(deeds[index], calls);
    }
    EXPECT_GT(calls, 20U);
  }
}

}  // namespace
}  // namespace sluice::test::h2::stream_endings_test
