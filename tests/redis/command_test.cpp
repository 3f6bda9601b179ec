// Making commands, and reading them as arrays and inline.

#include <list>

#include "redis/wire.hpp"

namespace sluice::test::command_test {
namespace {

journal commands_in(std::string_view input, const redis::decoder_options& limits = {}) {
  return decode_all_splits<redis::command_decoder>(input, limits);
}

journal at_once(std::string_view input) { return decode_at_once<redis::command_decoder>(input); }

TEST(redis_commands, are_made_of_text_numbers_and_ranges) {
  const std::list<std::string> keys{"a", ""};
  const command made("X", -7, 0.5, bytes::copy_of("\r\n"), keys, std::vector<int>{1}, std::vector<int>());
  EXPECT_EQ(made.encoded().view(),
            "*7\r\n$1\r\nX\r\n$2\r\n-7\r\n$3\r\n0.5\r\n$2\r\n\r\n\r\n$1\r\na\r\n$0\r\n\r\n$1\r\n1\r\n");
  EXPECT_THAT(made.arguments(), ElementsAre("-7", "0.5", "\r\n", "a", "", "1"));
  EXPECT_EQ(made.share(2), "0.5");
  EXPECT_EQ(thrown_by([&] { made[7]; }), errc::out_of_bounds);
  static_assert(!std::constructible_from<command, const char*, std::vector<unsigned char>>);
}

TEST(redis_commands, keep_their_words_through_copies_and_moves) {
  for (const std::size_t count : {1U, 8U, 9U, 100U}) {
    const std::vector<std::string> words(count, "word");
    auto first = std::make_unique<command>(words);
    command copy;
    copy = *first;
    const command moved = std::move(*first);
    EXPECT_EQ(first->size(), 0U);  // NOLINT(bugprone-use-after-move)
    first.reset();
    EXPECT_THAT(copy.words(), ::testing::ElementsAreArray(words));
    EXPECT_THAT(moved.words(), ::testing::ElementsAreArray(words));
  }
}

TEST(redis_commands, match_a_name_in_any_case_of_its_letters) {
  EXPECT_TRUE(command("gEt").is("GeT"));
  EXPECT_FALSE(command("GET").is("GETS"));
  EXPECT_FALSE(command("[").is("{"));
  EXPECT_FALSE(command().is(""));
}

TEST(redis_commands, without_words_cannot_be_written) {
  embedded_channel peer([](pipeline& p) { p.add(redis::client_codec()); });
  peer.channel().write(command(std::vector<int>()));
  EXPECT_EQ(code_of(peer.next_error()), std::errc::invalid_argument);
  EXPECT_EQ(peer.sent(), "");
}

TEST(redis_commands, do_not_depend_on_splits) {
  EXPECT_THAT(
      commands_in("*2\r\n$3\r\nGET\r\n$10\r\n*1\r\n$1\r\n\r\n\r\n*0\r\n*-5\r\n\r\nPING\n*1\r\n$0\r\n\r\n"),
      ElementsAre(R"("GET" "*1\r\n$1\r\n\r\n")", R"("PING")", R"("")"));
  const command many(std::vector<int>(12, 1));
  EXPECT_THAT(commands_in(many.encoded().view()), ElementsAre(many.to_string()));
}

TEST(redis_commands, are_views_of_the_received_bytes) {
  for (const std::size_t count : {2U, 20U}) {
    const bytes received = command(std::vector<int>(count, 7)).encoded().copy();
    embedded_channel peer([](pipeline& p) { p.add(redis::command_decoder()); });
    peer.receive(received.share());
    EXPECT_EQ(peer.next_read<command>()->words().back().data(), received.data() + received.size() - 3);
  }
}

TEST(redis_commands, that_are_malformed_end_the_stream_with_the_words_of_redis) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"*x\r\n", "invalid multibulk length"},
      {"*?\r\n", "invalid multibulk length"},
      {"*01\r\n$1\r\na\r\n", "invalid multibulk length"},
      {"*1\n$1\r\na\r\n", "invalid multibulk length"},
      {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$?\r\n", "invalid bulk length"},
      {"*1\r\n$00\r\n\r\n", "invalid bulk length"},
      {"*1\r\n$18446744073709551617\r\na\r\n", "invalid bulk length"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n$1\r\nab\r\n", "a bulk string does not end with CRLF"},
  };
  for (const auto& [input, cause] : cases)
    EXPECT_THAT(commands_in("A\n" + input + "B\n"), ElementsAre(R"("A")", complaint(cause))) << input;
}

TEST(redis_commands, after_one_that_is_too_long_arrive_intact) {
  EXPECT_THAT(commands_in("*1\r\n$2\r\nab\r\n*1\r\n$3\r\nA\nB\r\nC\n", {.max_length = 12}),
              ElementsAre(R"("ab")", complaint("a message is over 12 bytes"), R"("C")"));
  EXPECT_THAT(commands_in("*2\r\n$1\r\na\r\n$1\r\nb\r\na b\nC\n", {.max_elements = 1}),
              ElementsAre(complaint("a message has over 1 elements"),
                          complaint("a message has over 1 elements"), R"("C")"));
  EXPECT_THAT(commands_in("abc\r\nabcd\nabc\r\r\nC\n", {.max_line = 3}),
              ElementsAre(R"("abc")", complaint("a line is over 3 bytes"),
                          complaint("a line is over 3 bytes"), R"("C")"));
}

TEST(redis_commands, stop_for_a_pause_in_the_middle_of_a_read) {
  journal seen;
  read_pause pause;
  embedded_channel peer([&](pipeline& p) {
    p.add(redis::command_decoder()).add(printer());
    p.add(collector(seen).on(R"("A")", [&](context& ctx) { pause = ctx.pause_reading(); }));
  });
  peer.receive("*1\r\n$1\r\nA\r\n*1\r\n$1\r\nB\r\n");
  EXPECT_THAT(seen, ElementsAre(R"("A")"));
  pause.release();
  peer.run();
  EXPECT_THAT(seen, ElementsAre(R"("A")", R"("B")"));
}

TEST(redis_commands, leave_the_rest_to_the_next_protocol) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add("redis", redis::command_decoder()).add(printer());
    p.add(collector(seen).on(R"("A")", [](context& ctx) { ctx.pipeline().remove("redis"); }));
  });
  peer.receive("*1\r\n$1\r\nA\r\n*1\r\n$1\r\nB\r\n");
  EXPECT_THAT(seen, ElementsAre(R"("A")", "*1\r\n$1\r\nB\r\n"));
}

TEST(inline_commands, are_quoted_as_in_redis) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {" \t SET  a\tb ", R"("SET" "a" "b")"},
      {R"("a b" '' "")", R"("a b" "" "")"},
      {R"("\x41\xfF\n\r\t\b\a\"\\\q")", R"("A\xff\n\r\t\x08\x07\"\\q")"},
      {R"("\x4" "\xg1" "\x+1")", R"("x4" "xg1" "x+1")"},
      {R"('a\'b\n"' "'")", R"("a'b\\n\"" "'")"},
      {R"(ab"c d" e\n)", R"("abc d" "e\\n")"},
      {"\va\vb \"c\"\fd", R"("a\x0bb" "c" "d")"},
  };
  for (const auto& [line, words] : cases) EXPECT_THAT(commands_in(line + "\r\n"), ElementsAre(words));
}

TEST(inline_commands, with_unbalanced_quotes_end_the_stream) {
  for (const std::string line : {R"("a)", "'a", R"("a"b)", "'a''b'", R"("a\")", R"("a\)", R"('a\')"})
    EXPECT_THAT(at_once(line + "\r\nB\n"), ElementsAre(complaint("unbalanced quotes in request"))) << line;
}

TEST(inline_commands, cannot_come_from_a_browsers_request) {
  const std::string refusal = complaint("this port does not speak HTTP");
  EXPECT_THAT(at_once("POST / HTTP/1.1\r\n\r\nDEL a\r\n"), ElementsAre(refusal));
  EXPECT_THAT(at_once("PUT / HTTP/1.1\r\nhost: a\r\n\r\nDEL a\r\n"),
              ElementsAre(StartsWith(R"("PUT")"), refusal));
}

}  // namespace
}  // namespace sluice::test::command_test
