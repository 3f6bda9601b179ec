// A request's body, early answers and timeouts.

#include "http/client_stage.hpp"
#include "support/both_pollers.hpp"
#include "support/peer.hpp"

namespace sluice::test::client_sending_test {
namespace {

TEST(http_client_upload, writes_pieces_while_the_response_is_read_and_may_be_silent_for_long) {
  on_a_rough_network([](stage& s) {
    auto [body, opened] = s.web.start({"POST", home_url});
    body.write("a").get();
    far_end& end = s.server.accept();
    EXPECT_THAT(end.read_through("\r\na\r\n"), EndsWith("Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n"));
    s.sim.sleep_for(5min);
    end.send(std::string(chunked_head) + "1\r\nA\r\n");
    http::response_stream stream = opened.get();
    EXPECT_EQ(stream.read().get(), "A");
    s.sim.sleep_for(5min);
    body.finish({{"Sum", "1"}});
    EXPECT_EQ(end.reply("0\r\n\r\n"), "0\r\nSum: 1\r\n\r\n");
    EXPECT_FALSE(stream.read().get());
  });
}

TEST(http_client_upload, makes_its_writer_wait_for_a_server_that_does_not_read) {
  on_a_calm_network([](stage& s) {
    auto [body, opened] = s.web.start({"POST", home_url});
    read_pause pause = s.server.accept().link.pause_reading();
    const std::string piece(64 << 10, 'x');
    future<void> room = body.write(piece);
    for (std::size_t sent = 0; sent < huge && room.wait_for(1s); sent += piece.size())
      room = body.write(piece);
    EXPECT_FALSE(room.is_done());
    pause.release();
    room.get();
  });
}

TEST(http_client_upload, that_is_dropped_fails_or_misses_its_length_never_looks_whole) {
  on_a_rough_network([](stage& s) {
    const auto outcome_of = [&](http::headers fields,
                                const std::function<void(http::request_writer)>& end_it) {
      auto [body, opened] = s.web.start({"POST", home_url, std::move(fields)});
      body.write("@").get();
      far_end& end = s.server.accept();
      end.read_through("@");
      end_it(std::move(body));
      EXPECT_TRUE(end.is_given_up());
      EXPECT_THAT(end.input, Not(HasSubstr("0")));
      return failure_of(opened);
    };
    EXPECT_EQ(outcome_of({}, [](auto /*body*/) {}), errc::broken_promise);
    EXPECT_EQ(outcome_of({}, [](auto body) { body.fail(error(std::errc::io_error, "")); }),
              std::errc::io_error);
    EXPECT_EQ(outcome_of({{"Content-Length", "2"}}, [](auto body) { body.finish(); }),
              std::errc::invalid_argument);
  });
}

TEST(http_client_upload, fails_with_what_its_source_throws) {
  on_a_rough_network([](stage& s) {
    source broken([](std::size_t /*most*/) -> bytes { throw error(std::errc::io_error, "read a tape"); });
    EXPECT_EQ(failure_of(s.web.send({"PUT", home_url, {}, std::move(broken)})), std::errc::io_error);
  });
}

TEST(http_client_upload, stops_for_a_server_that_refuses_early_and_gives_its_answer) {
  on_a_calm_network([](stage& s) {
    for (const bool resets : {false, true}) {
      const auto taken = std::make_shared<std::size_t>();
      const auto page = s.web.send({"PUT", home_url, {}, counted_source(SIZE_MAX, taken)});
      far_end& end = s.server.accept();
      end.head();
      const read_pause pause = end.link.pause_reading();
      end.send(answer("too large", "", 413));
      if (resets) end.link.fail(error(errc::aborted, "refuse"));
      EXPECT_EQ(body_of(page), "too large");
    }
  });
}

/// The server sends `said` behind the head of an endless upload, and resets.
future<http::response> cut_off_with(stage& s, std::string_view said) {
  const auto page =
      s.web.send({"PUT", home_url, {}, counted_source(SIZE_MAX, std::make_shared<std::size_t>())});
  far_end& end = s.server.accept();
  end.head();
  const read_pause pause = end.link.pause_reading();
  end.send(said);
  end.link.fail(error(errc::aborted, "refuse"));
  (void)page.wait();
  return page;
}

TEST(http_client_upload, gives_a_refusal_that_only_the_reset_ends) {
  on_a_calm_network([](stage& s) {
    const http::response refusal = cut_off_with(s, "HTTP/1.1 413 No\r\n\r\ntoo large").get();
    EXPECT_EQ(refusal.status, 413);
    EXPECT_EQ(refusal.body, "too large");
  });
}

TEST(http_client_upload, takes_a_reset_for_the_end_of_no_other_answer) {
  on_a_calm_network([](stage& s) {
    EXPECT_FALSE(cut_off_with(s, "HTTP/1.1 200 OK\r\n\r\nsome").wait());
    EXPECT_FALSE(cut_off_with(s, "HTTP/1.1 413 No\r\nContent-Length: 9\r\n\r\ntoo").wait());
    EXPECT_FALSE(cut_off_with(s, "HTTP/1.1 413 No\r\nTransfer-Encoding: chunked\r\n\r\n").wait());

    const auto without_body = s.web.get(home_url);
    far_end& end = s.server.accept();
    end.reply("HTTP/1.1 404 No\r\n\r\nnot");
    end.link.fail(error(errc::aborted, "serve"));
    EXPECT_EQ(failure_of(without_body), std::errc::connection_reset);
  });
}

TEST(http_client_upload, tells_from_finish_whether_all_of_it_was_sent) {
  on_a_calm_network([](stage& s) {
    const auto outcome_if = [&](const std::function<void(far_end&, read_pause&)>& server_acts) {
      auto [body, opened] = s.web.start({"PUT", home_url, {{"Connection", "close"}}});
      far_end& end = s.server.accept();
      read_pause pause = end.link.pause_reading();
      (void)body.write(std::string(huge, 'x'));
      const future<void> sent = body.finish();
      EXPECT_EQ(failure_of(body.finish()), errc::closed);
      EXPECT_FALSE(sent.wait_for(5s));
      server_acts(end, pause);
      return failure_of(sent).code();
    };
    EXPECT_FALSE(outcome_if([](far_end& /*end*/, read_pause& pause) { pause.release(); }));
    EXPECT_EQ(outcome_if([](far_end& end, read_pause& /*pause*/) { end.send(answer("", "", 413)); }),
              errc::closed);
    EXPECT_EQ(outcome_if([](far_end& /*end*/, read_pause& /*pause*/) {}), std::errc::timed_out);
  });
}

class http_client_on_sockets : public both_pollers {};
ON_BOTH_POLLERS(http_client_on_sockets);

TEST_P(http_client_on_sockets, gives_the_refusal_of_a_server_that_closes_with_the_upload_unread) {
  peer_listener server;
  server.listen();
  loop_group loops(on_poller());
  const http::client web(loops);
  for (const std::size_t size : {std::size_t{100}, std::size_t{100'000}, SIZE_MAX}) {
    const auto page = web.send({"PUT",
                                "http://" + server.local_address().to_string(),
                                {},
                                counted_source(size, std::make_shared<std::size_t>())});
    peer far = server.accept();
    far.read(1);
    far.send("HTTP/1.1 413 No\r\n\r\ntoo large");
    far.await_acknowledgement();
    far.close();
    EXPECT_EQ(body_of(page), "too large") << size;
  }
}

TEST(http_client_upload, goes_on_for_a_server_that_accepts_early_and_then_reuses_the_connection) {
  on_a_calm_network([](stage& s) {
    const auto page = s.web.send({"PUT", home_url, {}, std::string(huge, 'x')});
    far_end& end = s.server.accept();
    end.head();
    read_pause pause = end.link.pause_reading();
    end.send(answer("", "", 202));
    EXPECT_FALSE(page.wait_for(10s));
    pause.release();
    EXPECT_EQ(end.read(huge).size(), huge);
    EXPECT_EQ(page.get().status, 202);
    const auto next = s.web.get(home_url);
    EXPECT_THAT(end.reply(answer("")), StartsWith("GET"));
    next.get();
  });
}

TEST(http_client_expect, holds_the_body_until_the_server_says_continue_or_says_nothing) {
  on_a_calm_network([](stage& s) {
    far_end& end = s.warm_up(s.web);
    for (const std::string_view said : {"HTTP/1.1 100 Continue\r\n\r\n", ""}) {
      std::vector<int> interim;
      http::client_request asked("PUT", home_url, {{"Expect", "100-continue"}}, "body");
      asked.on_interim = [&](const http::response_head& head) { interim.push_back(head.status); };
      const auto page = s.web.send(std::move(asked));
      end.reply("HTTP/1.1 103 Early Hints\r\n\r\n");
      s.sim.sleep_for(500ms);
      EXPECT_EQ(end.input, "");
      end.send(said);
      s.sim.sleep_for(100ms);
      EXPECT_EQ(end.input, said.empty() ? "" : "body");
      EXPECT_EQ(end.read(4), "body");
      end.send(answer("stored"));
      EXPECT_EQ(body_of(page), "stored");
      EXPECT_EQ(interim, said.empty() ? std::vector{103} : (std::vector{103, 100}));
    }
  });
}

TEST(http_client_expect, keeps_a_streamed_body_for_a_redirect_and_sends_none_after_a_refusal) {
  on_a_calm_network([](stage& s) {
    auto [body, opened] = s.web.start({"PUT", home_url, {{"Expect", "100-continue"}}});
    const future<void> written = body.write("body");
    far_end& first = s.server.accept();
    first.reply(answer("", "Location: /there\r\n", 307));
    far_end& second = s.server.accept();
    EXPECT_THAT(second.reply("HTTP/1.1 401 \r\nContent-Length: 2\r\n\r\n"), StartsWith("PUT /there "));
    EXPECT_EQ(failure_of(written), errc::closed);
    body.fail(failure_of(written));
    s.sim.sleep_for(5s);
    second.send("no");
    EXPECT_EQ(body_of(opened.get().read_all()), "no");
    EXPECT_TRUE(first.is_given_up() && second.is_given_up());
    EXPECT_EQ(first.input + second.input, "");
  });
}

/// Expects `pending` to time out for that reason, and not before `limit` from now.
void expect_timeout(stage& s, const future<http::response>& pending, duration limit, const char* reason) {
  EXPECT_FALSE(pending.wait_for(limit - 100ms));
  EXPECT_TRUE(s.sim.run_until([&] { return pending.is_done(); }, limit));
  EXPECT_EQ(failure_of(pending), std::errc::timed_out);
  EXPECT_THAT(failure_of(pending).message(), HasSubstr(reason));
}

TEST(http_client_timeout, ends_a_connect_that_gets_no_answer) {
  on_a_calm_network([](stage& s) {
    s.sim.partition("127.0.0.1", "10.0.0.1");
    expect_timeout(s, http::client(client_bootstrap(s.loops).connect_timeout(45s)).get(home_url), 45s,
                   "connect 10.0.0.1");
  });
}

TEST(http_client_timeout, ends_the_wait_for_a_head_whatever_dribbles_in) {
  on_a_calm_network([](stage& s) {
    const auto page = s.web.get(home_url);
    far_end& end = s.server.accept();
    s.sim.sleep_for(50s);
    end.reply("HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 200");
    expect_timeout(s, page, 10s, "wait for a response");
    EXPECT_TRUE(end.is_given_up());
  });
}

TEST(http_client_timeout, ends_a_response_that_stalls_but_not_one_that_is_slow) {
  on_a_calm_network([](stage& s) {
    const auto page = s.web.get(home_url);
    far_end& end = s.server.accept();
    end.reply(chunked_head);
    for (int count = 0; count < 3; ++count) {
      s.sim.sleep_for(59s);
      end.send("1\r\na\r\n");
    }
    expect_timeout(s, page, 60s, "in the middle of its body");
  });
}

TEST(http_client_timeout, ends_a_request_that_stalls_but_not_one_that_is_slow) {
  on_a_calm_network([](stage& s) {
    const auto page =
        s.web.send({"PUT", home_url, {}, counted_source(SIZE_MAX, std::make_shared<std::size_t>())});
    far_end& end = s.server.accept();
    read_pause pause = end.link.pause_reading();
    for (int count = 0; count < 3; ++count) {
      s.sim.sleep_for(50s);
      pause.release();
      end.read(end.input.size() + (256 << 10));
      pause = end.link.pause_reading();
    }
    expect_timeout(s, page, 60s, "stopped reading");
  });
}

TEST(http_client_timeout, ends_a_request_that_stalls_behind_an_early_acceptance) {
  on_a_calm_network([](stage& s) {
    const auto page = s.web.send({"PUT", home_url, {}, std::string(huge, 'x')});
    far_end& end = s.server.accept();
    end.head();
    const read_pause pause = end.link.pause_reading();
    end.send(answer("", "", 202));
    EXPECT_EQ(failure_of(page), std::errc::timed_out);
  });
}

TEST(http_client_timeout, for_the_whole_request_counts_through_redirects_and_progress) {
  on_a_calm_network([](stage& s) {
    const auto page = http::client(s.loops, {.total_timeout = 10s}).get(home_url);
    far_end& end = s.server.accept();
    s.sim.sleep_for(4s);
    end.reply(answer("", "Location: /\r\n", 302));
    s.sim.sleep_for(4s);
    end.reply(chunked_head);
    expect_timeout(s, page, 2s, "the whole request");
    EXPECT_TRUE(end.is_given_up());
  });
}

}  // namespace
}  // namespace sluice::test::client_sending_test
