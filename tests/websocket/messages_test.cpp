// What handlers read and write: messages, plain bytes, fragments, sources and broadcasts.

#include <set>

#include <sluice/handler/channel_group.hpp>

#include "support/temporary_file.hpp"
#include "support/thrown_by.hpp"
#include "websocket/wired.hpp"

namespace sluice::test::messages_test {
namespace {

using namespace wire;
using websocket::fragment;
using websocket::message;

fragment more_text(std::string_view data) { return fragment::more(message_kind::text, bytes::copy_of(data)); }
fragment last_text(std::string_view data) { return fragment::last(message_kind::text, bytes::copy_of(data)); }

/// Takes errors, so that the channel goes on after a failed write.
pipeline_builder noting(journal& errors) {
  return [&](pipeline& p) { p.add(collector(errors)); };
}

class websocket_writes : public on_both_sides {};
INSTANTIATE_TEST_SUITE_P(as, websocket_writes, ::testing::Values(side::server, side::client), name_of_side);

TEST_P(websocket_writes, of_bytes_in_any_spelling_are_each_one_text_message) {
  connection ours({.ours = GetParam()});
  frames expected;
  for (const std::string& sample : {std::string(), std::string("κόσμε"), letters(126), letters(5000)}) {
    ours.write(sample.c_str());
    ours.write(std::string(sample));
    ours.write(bytes::copy_of(sample));
    ours.write(std::move(buffer().write(sample)));
    ours.write(std::move(chain::copy_of(sample.substr(0, sample.size() / 2))
                             .append(bytes::copy_of(sample.substr(sample.size() / 2)))));
    expected.insert(expected.end(), 5, {text, sample});
  }
  EXPECT_EQ(ours.sent(), expected);
}

TEST_P(websocket_writes, of_plain_bytes_can_be_binary) {
  connection ours({.ours = GetParam(), .options = {.plain_writes = message_kind::binary}});
  for (int count = 0; count < 3; ++count) ours.write("\xff");
  EXPECT_EQ(ours.sent(), frames(3, {binary, "\xff"}));
}

TEST_P(websocket_writes, of_invalid_text_fail_and_send_nothing) {
  journal errors;
  connection ours({.ours = GetParam(), .then = noting(errors)});
  ours.write("\xff");
  ours.write("valid");
  ours.write("\xce");
  ours.write(letters(300) + "\xed\xa0\x80");
  ours.write(last_text("\xce"));
  ours.write(more_text("\xed\xa0"));
  EXPECT_THAT(ours.sent(), ElementsAre(frame{text, "valid"}));
  EXPECT_EQ(only(errors, "not valid UTF-8").size(), 5);
  EXPECT_EQ(thrown_by([] { message::text("\xff"); }), errc::malformed);
}

TEST_P(websocket_writes, of_different_types_keep_their_order_within_a_read) {
  connection ours({.ours = GetParam(), .then = [](pipeline& p) {
                     p.add([](context& ctx, message whole) {
                       ctx.write(whole);
                       ctx.write("plain");
                       ctx.write(whole);
                       ctx.write(message::binary(letters(9000)));
                       ctx.write(whole);
                       ctx.write(websocket::prepared(message::text("shared")));
                     });
                   }});
  frames expected;
  for (const char* each : {"a", "b"}) {
    const frame echoed{text, each};
    expected.insert(expected.end(),
                    {echoed, {text, "plain"}, echoed, {binary, letters(9000)}, echoed, {text, "shared"}});
  }
  EXPECT_EQ(ours.answer_to({{text, "a"}, {text, "b"}}), expected);
}

TEST_P(websocket_writes, of_fragments_may_cut_a_character_but_their_frames_do_not) {
  connection ours({.ours = GetParam()});
  ours.write(more_text("a\xf0"));
  ours.write(more_text("\x9f\x98"));
  ours.write(websocket::ping{});
  ours.write(last_text("\x80z"));
  ours.write(fragment::last(message_kind::binary, bytes::copy_of("\xff")));
  EXPECT_EQ(ours.sent(), (frames{{text_start, "a"}, {middle}, {ping}, {end, "😀z"}, {binary, "\xff"}}));
}

TEST_P(websocket_writes, cannot_put_another_message_between_fragments) {
  journal errors;
  connection ours({.ours = GetParam(), .then = noting(errors)});
  ours.write(more_text("a"));
  ours.write("plain");
  ours.write(message::text("whole"));
  ours.write(websocket::prepared(message::text("shared")));
  ours.write(file_holding("file"));
  ours.write(fragment::last(message_kind::binary));
  ours.write(last_text("b"));
  EXPECT_EQ(ours.sent(), (frames{{text_start, "a"}, {end, "b"}}));
  EXPECT_EQ(only(errors, "lacks its last fragment").size(), 5);
}

TEST_P(websocket_writes, of_a_file_are_one_binary_message_in_its_place) {
  connection ours({.ours = GetParam()});
  const std::string content = letters(150'000) + "\xff";
  ours.write("before");
  ours.write(file_holding(content));
  ours.write(file_holding(""));
  ours.write("after");
  ours.peer.channel().close();
  EXPECT_EQ(joined(ours.sent()),
            (frames{{text, "before"}, {binary, content}, {binary}, {text, "after"}, close_with(1000)}));
}

TEST_P(websocket_writes, of_a_source_go_at_the_peers_pace_and_let_pongs_through) {
  connection ours(
      {.ours = GetParam(),
       .limits = {.high_water_mark = 1024, .low_water_mark = 512, .pause_when_unwritable = false}});
  ours.peer.set_peer_reading(false);
  int pieces = 0;
  ours.write(source([&](std::size_t most) { return bytes::copy_of(letters(++pieces <= 50 ? most : 0)); }));
  ours.receive({{ping, "1"}});
  EXPECT_LT(pieces, 5);
  ours.peer.set_peer_reading(true);
  EXPECT_THAT(joined(ours.sent()),
              ElementsAre(frame{pong, "1"}, ::testing::Field(&frame::first_byte, binary)));
  EXPECT_THAT(ours.answer_to({{ping, "2"}}), ElementsAre(frame{pong, "2"}));
}

TEST(a_websocket_client, masks_each_frame_with_a_fresh_key) {
  connection ours({.ours = side::client});
  std::set<std::string> keys;
  for (int count = 0; count < 600; ++count) {
    ours.write("a");
    keys.insert(ours.peer.sent().substr(2, 4));
  }
  EXPECT_GT(keys.size(), 595);
}

class websocket_reads : public on_both_sides {};
INSTANTIATE_TEST_SUITE_P(as, websocket_reads, ::testing::Values(side::server, side::client), name_of_side);

TEST_P(websocket_reads, leave_the_received_bytes_alone_and_may_be_kept) {
  connection ours({.ours = GetParam(), .then = no_handlers});
  const std::string stream =
      encode(other(GetParam()), {{text, "one"}, {binary, letters(200)}, {text, "two"}});
  const bytes shared = bytes::copy_of(stream);
  ours.peer.receive(shared.share());
  ours.receive({{text, "three"}});
  EXPECT_EQ(shared, stream);
  for (const std::string& expected : journal{"one", letters(200), "two", "three"}) {
    const message whole = *ours.peer.next_read<message>();
    EXPECT_EQ(whole.view(), expected);
    EXPECT_EQ(whole.is_text(), expected.size() != 200);
  }
}

TEST_P(websocket_reads, reserve_nothing_for_what_is_only_declared) {
  connection ours({.ours = GetParam(), .options = {.max_message = std::size_t{1} << 62}});
  ours.peer.receive(header(other(GetParam()), binary, std::uint64_t{1} << 62) + "a");
  EXPECT_TRUE(ours.peer.channel().is_open());
}

TEST_P(websocket_reads, in_fragments_pass_on_each_read_of_a_huge_frame_in_whole_characters) {
  const side peer = other(GetParam());
  connection ours({.ours = GetParam(), .options = {.read_fragments = true}, .then = no_handlers});
  const std::string payload = masked("a😀z", key_of(peer));
  ours.peer.receive(header(peer, text, std::uint64_t{1} << 40) + payload.substr(0, 2));
  EXPECT_EQ(ours.peer.next_read<fragment>()->view(), "a");
  ours.peer.receive(payload.substr(2, 2));
  EXPECT_FALSE(ours.peer.next_read<fragment>());
  ours.peer.receive(payload.substr(4));
  const fragment piece = *ours.peer.next_read<fragment>();
  EXPECT_EQ(piece.view(), "😀z");
  EXPECT_TRUE(piece.is_text() && !piece.is_last());
}

TEST(a_websocket_server, stops_reading_from_a_peer_that_does_not_read_and_loses_nothing) {
  connection echo({.limits = {.high_water_mark = 1024, .low_water_mark = 512}});
  echo.peer.set_peer_reading(false);
  const frames flood(1000, {text, letters(100)});
  echo.receive(flood);
  EXPECT_LT(echo.peer.channel().queued_bytes(), 34 << 10);
  echo.peer.set_peer_reading(true);
  EXPECT_EQ(echo.sent(), flood);
}

TEST(a_websocket_codec, that_is_removed_sends_its_replies_and_hands_on_the_rest) {
  connection ours({.then = [](pipeline& p) {
    p.add([](context& ctx, message whole) {
      ctx.write(std::move(whole));
      ctx.pipeline().remove("codec");
    });
  }});
  ours.peer.receive(encode(side::client, {{text, "a"}}) + "rest");
  EXPECT_THAT(ours.sent(), ElementsAre(frame{text, "a"}));
  EXPECT_EQ(*ours.peer.next_read<bytes>(), "rest");
}

TEST(a_websocket_codec, cannot_serve_two_channels) {
  const auto shared = std::make_shared<websocket::server_codec>();
  const auto build = [&](pipeline& p) { add_echo(p.add(shared)); };
  testing::embedded_channel first(build);
  EXPECT_THROW(testing::embedded_channel{build}, error);
  first.receive(encode(side::client, {{text, "a"}}));
  EXPECT_THAT(decode(side::server, first.sent()), ElementsAre(frame{text, "a"}));
}

TEST(a_websocket_broadcast, of_a_prepared_message_gives_servers_the_very_same_frame) {
  const std::string content = letters(5000);
  for (const auto& deflate :
       {std::optional<websocket::deflate_parameters>(), {websocket::deflate_parameters()}}) {
    std::vector<bytes> written;
    struct tap final : writer<chain> {
      void on_write(context& /*ctx*/, chain data) override { kept->push_back(data.flatten()); }
      std::vector<bytes>* kept = nullptr;
    } keeper;
    keeper.kept = &written;
    const setup member{.deflate = deflate, .then = [&](pipeline& p) { p.add_first(keeper); }};
    const connection one(member);
    const connection two(member);
    const channel_group group;
    group.add(one.peer.channel());
    group.add(two.peer.channel());
    group.broadcast(websocket::prepared(message::text(content)));
    ASSERT_EQ(written.size(), 2);
    EXPECT_EQ(static_cast<const void*>(written[0].data()), written[1].data());

    connection client({.ours = side::client, .deflate = deflate, .then = no_handlers});
    EXPECT_EQ(written[0].size() < content.size(), deflate.has_value());
    client.peer.receive(std::move(written[0]));
    EXPECT_EQ(client.peer.next_read<message>()->view(), content);
  }
}

TEST(a_websocket_broadcast, takes_messages_and_plain_text_too_and_reaches_clients) {
  connection server;
  connection client({.ours = side::client});
  const channel_group group;
  group.add(server.peer.channel());
  group.add(client.peer.channel());
  group.broadcast(message::binary("one"));
  group.broadcast("two");
  group.broadcast(websocket::prepared(message::binary("three")));
  const frames expected{{binary, "one"}, {text, "two"}, {binary, "three"}};
  EXPECT_EQ(server.sent(), expected);
  EXPECT_EQ(client.sent(), expected);
}

TEST(a_websocket_codec, tells_a_shutdown_how_much_of_a_message_has_come) {
  testing::embedded_channel far_end([](pipeline& p) { add_echo(p.add(websocket::server_codec())); });
  const handler& codec = *far_end.pipeline().find<websocket::server_codec>();
  const std::string whole = encode(side::client, {{text, letters(100)}});
  far_end.receive(whole.substr(0, whole.size() - 10));
  EXPECT_EQ(codec.partial_input(), 90U);
  far_end.receive(whole.substr(whole.size() - 10));
  EXPECT_EQ(codec.partial_input(), 0U);
}

}  // namespace
}  // namespace sluice::test::messages_test
