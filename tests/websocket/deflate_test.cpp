// permessage-deflate, with the ground of the Autobahn suite's sections 12 and 13.

#include <sluice/compression.hpp>

#include "support/thrown_by.hpp"
#include "websocket/wired.hpp"

namespace sluice::test::deflate_test {
namespace {

using namespace std::string_literals;
using namespace wire;
using websocket::deflate_parameters;
using websocket::fragment;
using websocket::message;

// "Hello", from RFC 7692, section 7.2.3. The second refers to the one before it.
const std::string hello = "\xf2\x48\xcd\xc9\xc9\x07\x00"s;
const std::string hello_again = "\xf2\x00\x11\x00\x00"s;

std::string deflated(std::string_view content) {
  compression::compressor packer(compression::format::deflate);
  chain out;
  packer.compress(content, out);
  packer.flush(out);
  return out.take(out.size() - 4).to_string();
}

/// As a peer reads that keeps no more than the agreed window, and only where that is agreed.
class strict_inflater {
 public:
  strict_inflater(int window_bits, bool keeps_window)
      : stream_(compression::format::deflate, {.max_window_bits = window_bits, .open_ended = true}),
        keeps_window_(keeps_window) {}

  std::string read(const frame& whole) {
    if ((whole.first_byte & compressed) == 0) return whole.payload;
    if (!keeps_window_) stream_.reset();
    std::string content;
    // In small steps, because zlib also lets a stream refer to all that the same call has put out.
    for (bytes rest = bytes::copy_of(whole.payload + "\x00\x00\xff\xff"s); !rest.empty();) {
      bytes step = rest.take(std::min<std::size_t>(rest.size(), 64));
      for (bytes piece; !(piece = stream_.decompress(step).value()).empty();) content += piece.view();
    }
    return content;
  }

 private:
  compression::decompressor stream_;
  bool keeps_window_;
};

class websocket_deflate : public on_both_sides {
 protected:
  static setup agreeing(const websocket::options& options = {}, const deflate_parameters& agreed = {}) {
    return {.ours = GetParam(), .options = options, .deflate = agreed};
  }

  /// The terms for what one side sends. The other keeps the defaults.
  static deflate_parameters terms_for(side sender, int bits, bool keeps_window) {
    if (sender == side::server)
      return {.server_no_context_takeover = !keeps_window, .server_max_window_bits = bits};
    return {.client_no_context_takeover = !keeps_window, .client_max_window_bits = bits};
  }
};
INSTANTIATE_TEST_SUITE_P(as, websocket_deflate, ::testing::Values(side::server, side::client), name_of_side);

TEST_P(websocket_deflate, reads_the_examples_of_its_rfc) {
  const std::vector<frames> examples{
      {{text | compressed, hello}},
      {{text_start | compressed, hello.substr(0, 3)}, {end, hello.substr(3)}},
      {{text | compressed, "\x00\x05\x00\xfa\xffHello\x00"s}},
      {{text | compressed, "\xf3\x48\xcd\xc9\xc9\x07\x00\x00"s}},
      {{text | compressed, "\xf3\x48\xcd\xc9\xc9\x07\x00"s}},
      {{text | compressed, "\xf2\x48\x05\x00\x00\x00\xff\xff\xca\xc9\xc9\x07\x00"s}},
      {{text_start | compressed, hello + "\x00\x00\xff\xff"s}, {end, "\x00"s}}};
  for (const frames& example : examples) {
    connection echo(agreeing());
    echo.receive(example);
    echo.receive({{text, "plain"},
                  {text | compressed, "\x00"s},
                  {text | compressed},
                  {text | compressed, hello_again}});
    EXPECT_EQ(echo.sent(), (frames{{text, "Hello"}, {text, "plain"}, {text}, {text}, {text, "Hello"}}));
  }
}

TEST_P(websocket_deflate, writes_the_examples_of_its_rfc) {
  for (const bool keeps_window : {true, false}) {
    connection ours(agreeing({.compress_from = 0}, terms_for(GetParam(), 15, keeps_window)));
    ours.write("Hello");
    ours.write("Hello");
    ours.write("");
    EXPECT_EQ(ours.sent(), (frames{{text | compressed, hello},
                                   {text | compressed, keeps_window ? hello_again : hello},
                                   {text | compressed, "\x00"s}}));
  }
}

TEST_P(websocket_deflate, keeps_to_the_agreed_window_with_every_kind_of_write) {
  for (const int bits : {9, 11, 15}) {
    for (const bool keeps_window : {true, false}) {
      connection ours(agreeing({}, terms_for(GetParam(), bits, keeps_window)));
      strict_inflater peer(bits, keeps_window);
      for (const std::size_t size : {8U, 128U, 3000U}) {
        const std::string content = letters(size) + letters(size);
        const std::string different = letters(size, 2) + letters(size, 2);
        ours.write(content);
        ours.write(websocket::prepared(message::text(different)));
        ours.write(fragment::more(message_kind::text, bytes::copy_of(content)));
        ours.write(fragment::more(message_kind::text, {}));
        ours.write(fragment::last(message_kind::text));
        ours.write(message::text(content));
        journal read;
        for (const frame& each : joined(ours.sent())) {
          EXPECT_TRUE(size == 8 ||
                      (each.first_byte == (text | compressed) && each.payload.size() < 2 * size));
          read.push_back(peer.read(each));
        }
        EXPECT_THAT(read, ElementsAre(content, different, content, content)) << bits << " bits, " << size;
      }
    }
  }
}

TEST_P(websocket_deflate, reads_what_the_other_side_writes_whole_or_in_fragments) {
  for (const bool keeps_window : {true, false}) {
    const deflate_parameters agreed{!keeps_window, !keeps_window, 10, 12};
    connection echo(agreeing({.read_fragments = keeps_window}, agreed));
    connection peer({.ours = other(GetParam()), .deflate = agreed, .then = no_handlers});
    for (const std::size_t size : {16U, 256U, 4096U, 65536U}) {
      const std::string content = "κόσμε" + letters(size) + "😀";
      peer.write(content);
      echo.peer.receive(peer.peer.sent());
      peer.peer.receive(echo.peer.sent());
      EXPECT_EQ(peer.peer.next_read<message>()->view(), content);
    }
  }
}

TEST_P(websocket_deflate, sends_plain_messages_where_its_window_is_8_bits) {
  connection echo(agreeing({}, {.server_max_window_bits = 8, .client_max_window_bits = 8}));
  EXPECT_THAT(echo.answer_to({{text | compressed, deflated(letters(200))}}),
              ElementsAre(frame{text, letters(200)}));
}

TEST_P(websocket_deflate, refuses_what_is_corrupt_cut_short_or_wrongly_marked) {
  const std::vector<std::pair<frames, unsigned>> cases{
      {{{text | compressed, "\xff\xff"}}, 1007},
      {{{text | compressed, hello_again}}, 1007},
      {{{binary | compressed, "\x00\x09\x00\xf6\xffHi"s}}, 1007},
      {{{text | compressed, deflated("\xed\xa0\x80")}}, 1007},
      {{{text | compressed, deflated("\xce")}}, 1007},
      {{{text_start | compressed, hello}, {end | compressed}}, 1002},
      {{{ping | compressed}}, 1002}};
  for (const auto& [input, code] : cases) {
    EXPECT_THAT(connection(agreeing()).answer_to(input), ElementsAre(close_with(code)));
  }
}

TEST_P(websocket_deflate, keeps_no_window_for_a_peer_that_has_agreed_to_need_none) {
  connection echo(agreeing({}, terms_for(other(GetParam()), 15, false)));
  EXPECT_THAT(echo.answer_to({{text | compressed, hello}, {text | compressed, hello_again}}),
              ElementsAre(frame{text, "Hello"}, close_with(1007)));
}

TEST_P(websocket_deflate, bounds_what_a_message_expands_to) {
  constexpr std::size_t limit = 40'000;
  for (const websocket::options& options : {websocket::options{.max_message = limit},
                                            {.max_decompressed = limit},
                                            {.read_fragments = true, .max_decompressed = limit}}) {
    connection echo(agreeing(options));
    echo.receive(frames(2, {binary | compressed, deflated(std::string(limit, 'x'))}));
    EXPECT_EQ(joined(echo.sent()).size(), 2);
    echo.receive({{binary_start | compressed, deflated(std::string(limit + 1, 'x'))}});
    EXPECT_EQ(echo.sent().back(), close_with(1009));
    EXPECT_EQ(echo.next_error(), errc::too_long);
  }
}

TEST_P(websocket_deflate, in_fragments_stops_expanding_for_a_pause) {
  constexpr std::size_t limit = 2 << 20;
  read_pause pause;
  std::size_t total = 0;
  setup pausing = agreeing({.read_fragments = true, .max_decompressed = limit});
  pausing.then = [&](pipeline& p) {
    p.add([&](context& ctx, fragment piece) {
      if (total == 0) pause = ctx.pause_reading();
      total += piece.size();
    });
  };
  connection ours(pausing);
  ours.receive({{binary | compressed, deflated(std::string(limit + 1, 'x'))}});
  EXPECT_TRUE(ours.peer.channel().is_open()) << "it has reached the limit during the pause";
  pause.release();
  EXPECT_EQ(ours.next_error(), errc::too_long);
  EXPECT_EQ(total, limit);
}

TEST_P(websocket_deflate, gives_the_loop_a_turn_while_it_expands_one_read) {
  int messages = 0;
  int messages_before_the_turn = 0;
  setup counting = agreeing();
  counting.then = [&](pipeline& p) {
    p.add([&](context& ctx, message /*whole*/) {
      if (++messages == 1) ctx.schedule({}, [&] { messages_before_the_turn = messages; });
    });
  };
  connection ours(counting);
  ours.receive(frames(6, {binary | compressed, deflated(std::string(256 << 10, 'x'))}));
  EXPECT_EQ(messages_before_the_turn, 4);
  EXPECT_EQ(messages, 6);
}

TEST_P(websocket_deflate, refuses_settings_out_of_range) {
  const auto make = [](int level, int bits) {
    const websocket::options options{.compression_level = level};
    const deflate_parameters agreed{.client_max_window_bits = bits};
    GetParam() == side::server ? (void)websocket::server_codec(options, agreed)
                               : (void)websocket::client_codec(options, agreed);
  };
  EXPECT_EQ(thrown_by([&] { make(10, 15); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([&] { make(6, 7); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([&] { make(6, 16); }), std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::deflate_test
