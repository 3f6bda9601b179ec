// What becomes of a request when its stream or its connection ends early.

#include <sluice/handler/rate_limit.hpp>

#include "http2/client_peers.hpp"

namespace sluice::test::http2_client::client_retries_test {
namespace {

TEST(http2_client_retries, sends_again_just_what_a_goaway_has_left_out) {
  roughly([](scene& on) {
    framed_end old = on.warm_up(on.web);
    const page accepted = post(on.web, "accepted");
    const page left_out = post(on.web, "left out");
    const std::uint32_t last = old.request();
    old.request();
    old.go_away(last);
    framed_end fresh = on.accept();
    fresh.echo();
    EXPECT_EQ(body_of(left_out), "left out");
    old.reply(last, "late");
    EXPECT_EQ(body_of(accepted), "late");
    EXPECT_FALSE(fresh.gets(kind::headers));
    EXPECT_TRUE(old.wire.is_given_up());
  });
}

TEST(http2_client_retries, loses_no_request_to_a_server_that_takes_one_for_each_connection) {
  roughly([](scene& on) {
    std::vector<page> pages;
    while (pages.size() < 10) pages.push_back(post(on.web, std::to_string(pages.size())));
    for (std::size_t count = 0; count < pages.size(); ++count) {
      framed_end end = on.accept();
      if (on.sim.chance(0.5)) on.sim.sleep_for(100ms);
      end.go_away(1);
      end.echo();
    }
    for (std::size_t index = 0; index < pages.size(); ++index)
      EXPECT_EQ(body_of(pages[index]), std::to_string(index));
  });
}

TEST(http2_client_retries, gives_up_on_a_server_that_takes_nothing_and_says_why) {
  roughly([](scene& on) {
    const page refused = post(on.web, "body");
    for (int count = 0; count < 4; ++count) on.accept().go_away(0, reset_code::http_1_1_required);
    EXPECT_THAT(failure_of(refused).message(), HasSubstr("HTTP_1_1_REQUIRED"));
    EXPECT_EQ(on.scripted.connections(), 4);
  });
}

TEST(http2_client_retries, sends_a_refused_stream_again_ahead_of_those_that_wait_up_to_the_limit) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web, 1);
    const std::array pages{post(on.web, "a"), post(on.web, "b"), post(on.web, "c")};
    end.reset(end.request(), reset_code::refused_stream);
    EXPECT_EQ(end.next(kind::data).payload, "a");
    on.sim.sleep_for(100ms);
    end.echo();
    EXPECT_EQ(body_of(pages[1]), "b");
    EXPECT_EQ(end.next(kind::data).payload, "a");
    end.reply(end.request(), "again");
    EXPECT_EQ(body_of(pages[0]), "again");

    for (int count = 0; count < 4; ++count) end.reset(end.request(), reset_code::refused_stream);
    EXPECT_EQ(http2::reset_code_of(failure_of(pages[2])), reset_code::refused_stream);
    EXPECT_FALSE(end.gets(kind::headers));
  });
}

TEST(http2_client_retries, any_other_reset_fails_the_request_and_keeps_the_connection) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web);
    for (const reset_code code : {reset_code::no_error, reset_code::cancel, reset_code::http_1_1_required}) {
      const page cut = on.web.get(home_url);
      end.reset(end.request(), code);
      EXPECT_EQ(http2::reset_code_of(failure_of(cut)), code);
      EXPECT_EQ(failure_of(cut).message().contains("HTTP_1_1_REQUIRED"),
                code == reset_code::http_1_1_required);
    }
    EXPECT_FALSE(end.gets(kind::headers));
    EXPECT_EQ(on.scripted.connections(), 1);
  });
}

TEST(http2_client_retries, nothing_is_sent_again_once_its_response_has_begun_or_its_source_was_read) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web);
    const page begun = on.web.get(home_url);
    end.fields(end.request(), {{":status", "200"}});
    end.reset(3, reset_code::refused_stream);
    EXPECT_EQ(failure_of(begun), std::errc::connection_reset);

    const page streamed = on.web.send({"PUT", home_url, {}, in_pieces("only once", 4)});
    end.next(kind::data);
    end.reset(end.request(), reset_code::refused_stream);
    EXPECT_EQ(http2::reset_code_of(failure_of(streamed)), reset_code::refused_stream);
    EXPECT_FALSE(end.gets(kind::headers));
  });
}

TEST(http2_client_retries, a_source_is_kept_whole_when_a_goaway_follows_the_room_that_it_waited_for) {
  roughly([](scene& on) {
    framed_end old = on.warm_up(on.web, 0);
    const page streamed = on.web.send({"PUT", home_url, {}, in_pieces("once", 4)});
    on.sim.set_faults(testing::faults::none());
    on.sim.sleep_for(1s);
    old.wire.link.loop().execute([&] {
      old.set_limit(1);
      old.go_away(1);
    });
    on.accept().echo();
    EXPECT_EQ(body_of(streamed), "once");
  });
}

TEST(http2_client_retries, a_lost_connection_costs_only_the_requests_that_are_not_idempotent) {
  roughly([](scene& on) {
    framed_end old = on.warm_up(on.web);
    const page safe = on.web.send({"PUT", home_url, {}, "safe"});
    const page unsafe = post(on.web, "unsafe");
    old.request();
    old.request();
    old.send({kind::ping, 0, 0, "12345678"});
    old.next(kind::ping);
    on.sim.chance(0.5) ? old.wire.link.abort() : old.wire.link.close();
    framed_end fresh = on.accept();
    fresh.echo();
    EXPECT_EQ(body_of(safe), "safe");
    EXPECT_EQ(failure_of(unsafe), std::errc::connection_reset);
    EXPECT_FALSE(fresh.gets(kind::headers));
  });
}

TEST(http2_client_retries, neither_a_new_connection_nor_one_that_ends_with_an_error_is_stale) {
  roughly([](scene& on) {
    const page first = on.web.get(home_url);
    framed_end end = on.accept();
    end.request();
    end.wire.link.close();
    EXPECT_EQ(failure_of(first), std::errc::connection_reset);

    framed_end used = on.warm_up(on.web);
    const page second = on.web.get(home_url);
    used.go_away(used.request(), reset_code::enhance_your_calm, "slow down");
    used.wire.link.close();
    EXPECT_EQ(http2::reset_code_of(failure_of(second)), reset_code::enhance_your_calm);
    EXPECT_THAT(failure_of(second).message(), HasSubstr("slow down"));
    EXPECT_EQ(on.scripted.connections(), 2);
  });
}

TEST(http2_client_retries, a_cancel_resets_its_stream_and_nobody_gets_its_reply) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web, 1);
    const page cancelled = on.web.get(home_url);
    const page next = on.web.get(home_url);
    const std::uint32_t stream = end.request();
    cancelled.cancel();
    const frame told = end.next(kind::reset);
    EXPECT_EQ(told.stream, stream);
    EXPECT_EQ(told.payload, big_endian(reset_code::cancel));
    end.reply(stream, "too late");
    end.reply(end.request(), "its own");
    EXPECT_EQ(body_of(next), "its own");
    EXPECT_FALSE(end.gets(kind::ping));
  });
}

TEST(http2_client_retries, after_a_timeout_no_request_is_given_to_a_connection_that_is_dead) {
  for (const bool dies_in_body : {false, true}) {
    calmly([&](scene& on) {
      framed_end dead = on.warm_up(on.web);
      const page lost = on.web.get(home_url);
      const std::uint32_t stream = dead.request();
      if (dies_in_body) dead.fields(stream, {{":status", "200"}});
      EXPECT_EQ(failure_of(lost), std::errc::timed_out);
      EXPECT_GE(on.sim.elapsed(), 60s);

      const page next = post(on.web, "next");
      EXPECT_FALSE(dead.gets(kind::headers));
      on.accept().echo();
      EXPECT_EQ(body_of(next), "next");
    });
  }
}

TEST(http2_client_retries, a_connection_that_answers_the_ping_outlives_a_timeout) {
  calmly([](scene& on) {
    framed_end end = on.warm_up(on.web);
    EXPECT_EQ(failure_of(on.web.with_options({.total_timeout = 2s}).get(home_url)), std::errc::timed_out);
    EXPECT_EQ(end.next(kind::reset).stream, end.request());
    const page next = post(on.web, "next");
    end.send({kind::ping, acknowledges, 0, end.next(kind::ping).payload});
    on.sim.sleep_for(40s);
    end.echo();
    EXPECT_EQ(body_of(next), "next");
  });
}

TEST(http2_client_retries, a_ping_behind_a_slow_upload_does_not_end_it) {
  calmly([](scene& on) {
    framed_end end = on.warm_up(on.web);
    end.set_window(1 << 30);
    end.send({kind::window, 0, 0, big_endian(1 << 30)});
    const page cancelled = on.web.get(home_url);
    end.request();
    end.wire.link.pipeline().add_first(read_limiter({.bytes_per_second = 10'000}));
    const page upload =
        on.web.send({"POST", home_url, {}, counted_source(huge, std::make_shared<std::size_t>())});
    on.sim.sleep_for(2s);
    cancelled.cancel();
    end.send({kind::ping, acknowledges, 0, end.next(kind::ping).payload});
    EXPECT_GE(on.sim.elapsed(), 2s + http2::options().ping_timeout);
    EXPECT_FALSE(upload.is_done());
  });
}

}  // namespace
}  // namespace sluice::test::http2_client::client_retries_test
