// A response's body: streaming, limits and decompression.

#include <sluice/compression/compressor.hpp>

#include "http/client_stage.hpp"
#include "support/peer.hpp"

namespace sluice::test::client_bodies_test {
namespace {

using compression::format;

std::string packed(format kind, std::string_view text) {
  compression::compressor packer(kind, {.level = 1});
  chain out;
  packer.compress(text, out);
  packer.finish(out);
  return out.to_string();
}

std::size_t size_of_rest(http::response_stream& stream) {
  std::size_t size = 0;
  while (const std::optional<bytes> piece = stream.read().get()) size += piece->size();
  return size;
}

TEST(http_client_stream, gives_each_piece_as_it_comes_and_then_the_trailers) {
  on_a_rough_network([](stage& s) {
    const auto opened = s.web.open({"GET", home_url});
    far_end& end = s.server.accept();
    end.reply(chunked_head);
    http::response_stream stream = opened.get();
    const auto given_up = stream.read();
    EXPECT_EQ(failure_of(stream.read()), std::errc::operation_in_progress);
    given_up.cancel();
    end.send("1\r\na\r\n");
    s.sim.sleep_for(5s);
    EXPECT_EQ(stream.read().get(), "a");
    end.send("0\r\nSum: 1\r\n\r\n");
    EXPECT_FALSE(stream.read().get());
    EXPECT_FALSE(stream.read().get());
    EXPECT_EQ(stream.trailers().find("Sum"), "1");
  });
}

TEST(http_client_stream, reads_the_server_only_as_fast_as_it_is_read_and_does_not_time_out_meanwhile) {
  on_a_calm_network([](stage& s) {
    const auto opened = s.web.open({"GET", home_url});
    far_end& end = s.server.accept();
    end.reply("HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(huge) + "\r\n\r\n");
    const auto sent = std::make_shared<std::size_t>();
    end.link.write(counted_source(huge, sent));
    http::response_stream stream = opened.get();
    s.sim.sleep_for(10min);
    EXPECT_LT(*sent, huge / 2);
    EXPECT_EQ(size_of_rest(stream), huge);
  });
}

TEST(http_client_stream, closes_the_connection_if_it_is_dropped_or_its_gathering_is_cancelled) {
  on_a_rough_network([](stage& s) {
    for (const bool gathers : {false, true}) {
      const auto opened = s.web.open({"GET", home_url});
      far_end& end = s.server.accept();
      end.reply(chunked_head);
      gathers ? (void)opened.get().read_all().cancel() : (void)opened.get();
      EXPECT_TRUE(end.is_given_up());
    }
  });
}

TEST(http_client_stream, gives_another_thread_all_that_waits_in_one_read) {
  on_a_calm_network([](stage& s) {
    const auto opened = s.web.open({"GET", home_url});
    s.server.accept().reply(std::string(chunked_head) + "1\r\na\r\n1\r\nb\r\n1\r\nc\r\n");
    s.sim.sleep_for(1s);
    EXPECT_EQ(opened.get().read().get(), "abc");
  });
}

TEST(http_client_stream, does_not_take_a_blocked_loop_for_a_silent_server) {
  play({.seeds = 20, .faults = testing::faults::none()}, [](stage& s) {
    loop_group one_loop(1);
    const auto page = http::client(one_loop).get(home_url);
    far_end& end = s.server.accept();
    end.reply("HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n");
    s.sim.sleep_for(1s);
    one_loop.execute([&] { s.sim.sleep_for(5min); });
    s.sim.sleep_for(10s);
    end.send("a");
    EXPECT_EQ(body_of(page), "a");
  });
}

TEST(http_client_stream, gathers_the_rest) {
  on_a_rough_network([](stage& s) {
    const auto opened = s.web.open({"GET", home_url});
    far_end& end = s.server.accept();
    end.reply("HTTP/1.0 200 OK\r\n\r\na");
    http::response_stream stream = opened.get();
    EXPECT_EQ(stream.read().get(), "a");
    const auto rest = std::move(stream).read_all(2);
    end.send("bc");
    end.link.close();
    EXPECT_EQ(body_of(rest), "bc");
  });
}

TEST(http_client_stream, holds_only_the_rest_to_the_limit_of_its_gathering) {
  on_a_rough_network([](stage& s) {
    const auto opened = s.web.open({"GET", home_url});
    far_end& end = s.server.accept();
    end.reply("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\na");
    http::response_stream stream = opened.get();
    EXPECT_EQ(stream.read().get(), "a");
    const auto rest = std::move(stream).read_all(2);
    end.send("bc");
    EXPECT_EQ(body_of(rest), "bc");
  });
}

TEST(http_client_body, that_is_cut_short_is_a_failure) {
  const std::string zipped = packed(format::gzip, "text");
  const std::string coding = "Content-Encoding: gzip\r\n";
  for (const std::string& cut :
       {std::string("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na"),
        std::string(chunked_head) + "1\r\na\r\n0\r\n", answer(zipped.substr(0, zipped.size() - 1), coding)}) {
    on_a_rough_network([&](stage& s) {
      const auto page = s.web.get(home_url);
      far_end& end = s.server.accept();
      end.reply(cut);
      end.link.close();
      EXPECT_EQ(failure_of(page), errc::truncated);
    });
  }
}

TEST(http_client_body, that_a_reset_ends_gives_what_came_and_then_the_error) {
  on_a_calm_network([](stage& s) {
    const auto opened = s.web.open({"GET", home_url});
    far_end& end = s.server.accept();
    end.reply("HTTP/1.1 200 OK\r\n\r\nsome");
    end.link.fail(error(errc::aborted, "serve"));
    s.sim.sleep_for(1s);
    http::response_stream stream = opened.get();
    EXPECT_EQ(stream.read().get(), "some");
    EXPECT_EQ(failure_of(stream.read()), std::errc::connection_reset);
  });
}

TEST(http_client_body, that_is_taken_whole_has_a_limit_which_counts_after_decompression) {
  on_a_rough_network([](stage& s) {
    const http::client web(s.loops, {.max_body = 100});
    const auto outcome_of = [&](const std::string& said) {
      const auto page = web.get(home_url, {{"Connection", "close"}});
      s.server.accept().reply(said);
      return failure_of(page).code();
    };
    const std::string coding = "Content-Encoding: gzip\r\n";
    EXPECT_FALSE(outcome_of(answer(packed(format::gzip, patterned_bytes(100)), coding)));
    EXPECT_EQ(outcome_of(answer(packed(format::gzip, std::string(101, 'x')), coding)), errc::too_long);
    EXPECT_EQ(outcome_of("HTTP/1.1 200 OK\r\nContent-Length: 101\r\n\r\n"), errc::too_long);
    EXPECT_EQ(outcome_of("HTTP/1.1 200 OK\r\n\r\n" + std::string(101, 'x')), errc::too_long);
  });
}

TEST(http_client_decompression, undoes_each_coding_and_takes_it_out_of_the_head) {
  const std::string text = patterned_bytes(100) + std::string(40'000, 'x');
  for (const auto& [name, kind] : {std::pair{"gzip", format::gzip}, std::pair{"X-Gzip", format::gzip},
                                   std::pair{"deflate", format::zlib}, std::pair{"deflate", format::deflate},
                                   std::pair{"br", format::brotli}, std::pair{"zstd", format::zstd}}) {
    const std::string said = answer(packed(kind, text), std::string("Content-Encoding: ") + name + "\r\n");
    on_a_rough_network([&](stage& s) {
      const auto page = s.web.get(home_url);
      s.server.accept().reply(said);
      const http::response got = page.get();
      EXPECT_TRUE(got.body == text);
      EXPECT_EQ(got.headers.text(), "");
    });
  }
}

TEST(http_client_decompression, leaves_alone_what_it_cannot_undo_and_fails_on_what_is_corrupt) {
  on_a_calm_network([](stage& s) {
    far_end& end = s.warm_up(s.web);
    for (const auto& [name, status] :
         {std::pair{"lzma", 200}, std::pair{"gzip, br", 200}, std::pair{"gzip", 206}}) {
      const auto page = s.web.get(home_url);
      end.reply(answer("as it is", std::string("Content-Encoding: ") + name + "\r\n", status));
      const http::response got = page.get();
      EXPECT_EQ(got.body, "as it is");
      EXPECT_EQ(got.headers.find("Content-Encoding"), name);
    }
    const auto corrupt = s.web.open({"GET", home_url});
    end.reply("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nnot gzip");
    http::response_stream stream = corrupt.get();
    EXPECT_EQ(failure_of(stream.read()), errc::malformed);
    EXPECT_TRUE(end.is_given_up());
  });
}

TEST(http_client_decompression, gives_bounded_pieces_however_far_a_stream_expands) {
  const std::string bomb = packed(format::zstd, std::string(1 << 20, 'x'));
  on_a_calm_network([&](stage& s) {
    loop_group one_loop(1);
    const auto opened = http::client(one_loop).open({"GET", home_url});
    s.server.accept().reply(answer(bomb, "Content-Encoding: zstd\r\n"));
    http::response_stream stream = opened.get();
    EXPECT_EQ(stream.read().get()->size(), 256 << 10);
    const auto read_on_the_loop = [&]() -> task<std::size_t> { co_return (co_await stream.read())->size(); };
    EXPECT_EQ(spawn(one_loop, read_on_the_loop).get(), compression::max_piece_size);
    EXPECT_EQ(size_of_rest(stream), (768 << 10) - compression::max_piece_size);
  });
}

}  // namespace
}  // namespace sluice::test::client_bodies_test
