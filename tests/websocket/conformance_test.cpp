// What an echo answers to each kind of input, on both sides. The groups are those of the Autobahn suite's
// sections 1 to 7, 9 and 10.

#include <sluice/testing/split_checker.hpp>

#include "websocket/wired.hpp"

namespace sluice::test::conformance_test {
namespace {

using namespace std::string_literals;
using namespace wire;

/// Gives a client's frames one key, so that two runs send the same bytes.
struct fixed_key final : writer<chain> {
  void on_write(context& ctx, chain data) override {
    ctx.write(encode(side::client, decode(side::client, data.to_string())));
  }
};

class conformance : public on_both_sides {
 protected:
  /// The peer sends `input` and then a close. If `refusal` is a code, the input ends the connection with it.
  static void check(const frames& input, frames answers, unsigned refusal = 0) {
    SCOPED_TRACE(::testing::PrintToString(input));
    check_stream(encode(other(GetParam()), input), std::move(answers), refusal);
  }

  static void check_echoed(const frames& input) { check(input, joined(input)); }

  /// The refusal comes behind the answer to an earlier message, and nothing later is answered.
  static void check_refused(frames input, unsigned refusal) {
    input.insert(input.begin(), {text, "a"});
    input.push_back({ping, "b"});
    check(input, {{text, "a"}}, refusal);
  }

  static void check_stream(std::string stream, frames answers, unsigned refusal) {
    stream += encode(other(GetParam()), {close_with(1000)});
    if (refusal != 0 || answers.empty() || answers.back().first_byte != closing) {
      answers.push_back(close_with(refusal != 0 ? refusal : 1000));
    }
    for (const bool in_fragments : {false, true}) {
      for (const std::size_t read_size : {stream.size(), stream.size() < 300 ? 1 : std::size_t{997}}) {
        connection echo({.ours = GetParam(), .options = {.read_fragments = in_fragments}});
        for (std::size_t at = 0; at < stream.size(); at += read_size) {
          echo.peer.receive(std::string_view(stream).substr(at, read_size));
        }
        EXPECT_EQ(joined(echo.sent()), answers) << "fragments " << in_fragments << ", reads of " << read_size;
        EXPECT_EQ(echo.sent_end(), refusal != 0 ? output_end::reset : output_end::fin);
        EXPECT_EQ(echo.next_error(), refusal != 0 ? errc::malformed : std::error_code());
      }
    }
  }

  /// The code with which the connection ends as soon as these bytes have come.
  static void check_refused_at_once(const std::string& stream, unsigned refusal) {
    connection echo({.ours = GetParam()});
    echo.peer.receive(stream.substr(0, stream.size() - 1));
    EXPECT_THAT(echo.sent(), IsEmpty());
    echo.peer.receive(stream.substr(stream.size() - 1));
    EXPECT_THAT(echo.sent(), ElementsAre(close_with(refusal)));
    EXPECT_EQ(echo.next_error(), refusal == 1009 ? errc::too_long : errc::malformed);
  }
};
INSTANTIATE_TEST_SUITE_P(as, conformance, ::testing::Values(side::server, side::client), name_of_side);

TEST_P(conformance, messages_are_echoed_at_each_size_where_the_header_changes) {
  for (const std::size_t size : {0U, 1U, 125U, 126U, 127U, 128U, 8192U, 8193U, 65535U, 65536U}) {
    check_echoed({{text, letters(size)}});
    check_echoed({{binary, std::string(size, '\xfe')}});
  }
}

TEST_P(conformance, a_run_of_messages_of_many_sizes_is_echoed) {
  frames run;
  for (unsigned size = 0; size < 300; ++size)
    run.push_back({size % 2 == 0 ? text : binary, letters(size, size)});
  for (unsigned size = 1000; size < 9000; size += 1111) run.push_back({text, letters(size, size)});
  check_echoed(run);
}

TEST_P(conformance, each_ping_is_answered_with_its_payload_and_a_pong_with_nothing) {
  for (const std::string& payload : {""s, "hello"s, "\x00\xff\xfe\xfd"s, std::string(125, '\xfe')}) {
    check({{pong, payload}, {ping, payload}}, {{pong, payload}});
  }
  check({{ping, "1"}, {ping, "2"}, {ping, "3"}}, {{pong, "1"}, {pong, "2"}, {pong, "3"}});
}

TEST_P(conformance, a_long_or_fragmented_control_frame_is_a_protocol_error) {
  for (const unsigned control : {ping, pong, closing}) {
    check_refused({{control, close_with(1000, letters(124)).payload}}, 1002);
    check_refused({{control & ~end, "\x03\xe8"}, {end, "b"}}, 1002);
  }
}

TEST_P(conformance, a_reserved_bit_is_a_protocol_error) {
  for (unsigned bits = 0x10; bits <= 0x70; bits += 0x10) {
    for (const unsigned first_byte : {text, ping, closing}) check_refused({{first_byte | bits}}, 1002);
  }
}

TEST_P(conformance, a_reserved_opcode_is_a_protocol_error) {
  for (const unsigned code : {3U, 4U, 5U, 6U, 7U, 11U, 12U, 13U, 14U, 15U}) {
    check_refused({{end | code}}, 1002);
    check_refused({{end | code, "payload"}}, 1002);
  }
}

TEST_P(conformance, a_wrong_mask_bit_or_size_is_a_protocol_error) {
  const side peer = other(GetParam());
  check_refused_at_once(header(GetParam(), text, 5), 1002);
  check_refused_at_once(header(peer, text, 125, 2), 1002);
  check_refused_at_once(header(peer, text, 65535, 8), 1002);
  check_refused_at_once(header(peer, text, std::uint64_t{1} << 63), 1002);
}

TEST_P(conformance, fragments_are_joined_and_control_frames_between_them_are_answered_at_once) {
  check_echoed({{text_start, "one"}, {end, "two"}, {binary_start, "\xff"}, {middle, "\xfe"}, {end, "\xfd"}});
  check_echoed({{text_start}, {middle}, {end}});
  check_echoed({{text_start}, {middle, "only"}, {end}});
  check({{text_start, "a"}, {ping, "1"}, {middle, "b"}, {pong}, {ping, "2"}, {end, "c"}},
        {{pong, "1"}, {pong, "2"}, {text, "abc"}});
}

TEST_P(conformance, fragments_out_of_order_are_a_protocol_error) {
  check_refused({{end, "stray"}}, 1002);
  check_refused({{middle, "stray"}, {text, "whole"}}, 1002);
  check_refused({{text_start, "open"}, {text, "whole"}}, 1002);
  check_refused({{text_start, "open"}, {binary_start, "again"}}, 1002);
  check({{text_start, "a"}, {end, "b"}, {end, "stray"}}, {{text, "ab"}}, 1002);
}

const std::array valid_texts{
    "κόσμε"s,        "\x00"s,         "\x7f"s,         "\xc2\x80"s,         "\xdf\xbf"s,
    "\xe0\xa0\x80"s, "\xed\x9f\xbf"s, "\xee\x80\x80"s, "\xef\xbf\xbd"s,     "\xef\xbf\xbe"s,
    "\xef\xbf\xbf"s, "\xef\xbb\xbf"s, "a-µ@ßöäüàá"s,   "\xf0\x90\x80\x80"s, "\xf4\x8f\xbf\xbf"s};

/// No further byte could make these valid, though any shorter start of them could go on.
const std::array hopeless_texts{"\x80"s,     "\xbf"s,      "\xc0"s,         "\xc1"s,         "\xf5"s,
                                "\xf8"s,     "\xfc"s,      "\xfe"s,         "\xff"s,         "\xc2 "s,
                                "\xc2\xc2"s, "\xe0\x9f"s,  "\xed\xa0"s,     "\xed\xbf"s,     "\xf0\x8f"s,
                                "\xf4\x90"s, "\xe2\x82 "s, "\xc2\x80\x80"s, "\xf1\x80\x80 "s};

frames in_single_bytes(std::string_view payload) {
  frames all{{text_start}};
  for (const char each : payload) all.push_back({middle, {each}});
  all.push_back({end});
  return all;
}

TEST_P(conformance, valid_text_is_echoed_wherever_frames_cut_it) {
  for (const std::string& sample : valid_texts) {
    check_echoed({{text, sample}, {text, letters(200) + sample}});
    check_echoed(in_single_bytes(sample));
  }
}

TEST_P(conformance, invalid_text_is_refused_at_the_byte_that_makes_it_so) {
  const side peer = other(GetParam());
  for (const std::string& sample : hopeless_texts) {
    check_refused({{text, sample + "\x80\x80"}}, 1007);
    check_refused(in_single_bytes(sample), 1007);
    check_refused_at_once(header(peer, text, 1000) + masked("κόσμε" + sample, key_of(peer)), 1007);
  }
}

TEST_P(conformance, text_that_ends_inside_a_character_is_refused) {
  for (const std::string& sample : {"\xc2"s, "\xe0"s, "\xe2\x82"s, "\xf0"s, "\xf0\x9f"s, "\xf4\x8f\xbf"s}) {
    check_refused({{text, sample}}, 1007);
    check_refused({{text_start, "κόσμε" + sample}, {end}}, 1007);
  }
}

TEST_P(conformance, a_bad_byte_is_found_at_any_place_in_text_of_any_size) {
  for (const std::size_t size : {3U, 7U, 15U, 17U, 33U, 70U, 130U, 300U}) {
    for (std::size_t at = 0; at < size; at += 1 + (size / 64 * 2)) {
      std::string sample = letters(size);
      sample[at] = '\x80';
      EXPECT_THAT(connection({.ours = GetParam()}).answer_to({{text, sample}}), ElementsAre(close_with(1007)))
          << at << " of " << size;
    }
  }
}

TEST_P(conformance, a_close_is_answered_with_its_code_and_nothing_after_it_is) {
  check({{closing}}, {{closing}});
  check({close_with(1000, letters(123))}, {});
  check({{text, "a"}, close_with(1001, "κόσμε"), {text, "b"}, {ping}, {0xff}},
        {{text, "a"}, close_with(1001)});
  check({{text_start, "unfinished"}, close_with(1000), {end}}, {});
  for (const unsigned code :
       {1002U, 1003U, 1007U, 1008U, 1009U, 1010U, 1011U, 1014U, 3000U, 3999U, 4000U, 4999U}) {
    check({close_with(code)}, {close_with(code)});
  }
}

TEST_P(conformance, a_close_with_a_bad_code_or_reason_is_refused) {
  check_refused({{closing, "\x03"}}, 1002);
  check_refused({close_with(1000, "\xed\xa0\x80")}, 1007);
  for (const unsigned code :
       {0U, 999U, 1004U, 1005U, 1006U, 1015U, 1016U, 1100U, 2000U, 2999U, 5000U, 65535U}) {
    check_refused({close_with(code)}, 1002);
  }
}

TEST_P(conformance, a_large_message_is_echoed_from_one_frame_or_from_many) {
  const std::string payload = letters(256 << 10);
  for (const std::size_t frame_size : {payload.size(), std::size_t{1300}}) {
    frames input;
    for (std::size_t at = 0; at < payload.size(); at += frame_size) {
      input.push_back({middle, payload.substr(at, frame_size)});
    }
    input.front().first_byte |= text_start;
    input.back().first_byte |= end;
    EXPECT_THAT(connection({.ours = GetParam()}).answer_to(input), ElementsAre(frame{text, payload}));
  }
}

TEST_P(conformance, a_message_over_16_mib_is_refused_by_its_header) {
  const side peer = other(GetParam());
  constexpr std::size_t limit = 16 << 20;
  check_refused_at_once(header(peer, binary, limit + 1), 1009);
  check_refused_at_once(header(peer, binary, (std::uint64_t{1} << 63) - 1), 1009);
  check_refused_at_once(encode(peer, {{text_start, "a"}}) + header(peer, end, limit), 1009);

  connection at_limit({.ours = GetParam()});
  at_limit.peer.receive(header(peer, binary, limit));
  EXPECT_TRUE(at_limit.peer.channel().is_open());
}

TEST_P(conformance, a_small_limit_holds_for_each_message_by_itself) {
  connection echo({.ours = GetParam(), .options = {.max_message = 4}});
  EXPECT_THAT(
      echo.answer_to({{text, "1234"}, {text_start, "12"}, {ping, "12345"}, {end, "34"}, {text, "12345"}}),
      ElementsAre(frame{text, "1234"}, frame{pong, "12345"}, frame{text, "1234"}, close_with(1009)));
}

TEST_P(conformance, nothing_depends_on_where_reads_end) {
  const auto build = [](pipeline& p) {
    if (GetParam() == side::client) p.add(fixed_key());
    add_codec(p, GetParam(), {.max_message = 130}, websocket::deflate_parameters());
    p.add([](context& ctx, websocket::message whole) {
      ctx.write(whole);
      ctx.pass(std::move(whole).data());
    });
  };
  const auto results_of = [&](const frames& input) {
    return testing::check_splits(build, encode(other(GetParam()), input));
  };
  const auto refusal = [](const std::string& cause) { return "error: read a WebSocket frame: " + cause; };
  EXPECT_THAT(results_of({{text, "κόσμε"},
                          {text_start, "\xf0\x9f"},
                          {ping, "p"},
                          {end, "\x98\x80"},
                          {binary},
                          {binary, letters(126)},
                          {text | compressed, "\xf2\x48\xcd\xc9\xc9\x07\x00"s},
                          close_with(1000, "bye")}),
              ElementsAre("κόσμε", "😀", "", letters(126), "Hello"));
  EXPECT_THAT(results_of({{text, "a"}, {text, "b\xed\xa0\x80"}}),
              ElementsAre("a", refusal("its text is not valid UTF-8")));
  EXPECT_THAT(results_of({{text_start, letters(100)}, {end, letters(31)}}),
              ElementsAre(refusal("its message is longer than 130 bytes")));
  EXPECT_THAT(results_of({{text, "a"}, {text_start, "b"}}),
              ElementsAre("a", refusal("the connection ended with no close frame")));
}

}  // namespace
}  // namespace sluice::test::conformance_test
