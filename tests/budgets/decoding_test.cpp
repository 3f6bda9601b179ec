// What input that never becomes a message may cost a decoder.

#include <gtest/gtest.h>

#include <sluice/codec/delimiter_decoder.hpp>
#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test::decoding_test {
namespace {

/// Plants an ending among bytes that the framer has searched. Only a second search can find it.
bool searches_twice(decoder<bytes>& framer, std::string_view ending) {
  std::string text(1000, 'x');
  bytes first = bytes::copy_of(text);
  EXPECT_FALSE(framer.decode(first).message);

  text.replace(990, ending.size(), ending).append(ending);
  bytes longer = bytes::copy_of(text);
  return framer.decode(longer).message.value().size() != 1000;
}

TEST(decoding_budget, a_framer_does_not_search_the_same_bytes_again_when_more_arrive) {
  line_decoder lines;
  delimiter_decoder frames({"END", ";"});
  EXPECT_FALSE(searches_twice(lines, "\r\n"));
  EXPECT_FALSE(searches_twice(frames, "END"));
}

TEST(decoding_budget, a_decoder_that_names_no_limit_is_stopped_at_16_mib) {
  struct insatiable final : decoder<bytes> {
    decoded<bytes> decode(bytes& /*input*/) override { return need_more; }
  };
  testing::embedded_channel peer([](pipeline& p) { p.add(insatiable()); });
  peer.receive(std::string((std::size_t{16} << 20) - 1, 'x'));
  EXPECT_FALSE(peer.next_error());
  peer.receive("x");
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
}

TEST(decoding_budget, an_announced_frame_gets_its_room_once_an_eighth_has_come) {
  static constexpr std::size_t whole = std::size_t{1} << 20;
  constexpr std::size_t piece = whole / 64;
  struct framer final : decoder<bytes> {
    decoded<bytes> decode(bytes& input) override {
      if (std::exchange(place, input.data()) != input.data()) last_move_at = input.size();
      EXPECT_FALSE(input.size() < whole / 8 && input.pins_larger_block());
      if (input.size() < whole) return need_more;
      return input.take(whole);
    }
    std::size_t awaited_size(std::string_view /*input*/) const override { return whole; }

    const char* place = nullptr;
    std::size_t last_move_at = 0;
  };
  testing::embedded_channel peer([](pipeline& p) { p.add(framer()); });
  std::string sent;
  for (char letter = '0'; sent.size() < whole; ++letter) {
    sent.append(piece, letter);
    peer.receive(std::string(piece, letter));
  }
  EXPECT_TRUE(peer.next_read<bytes>().value().view() == sent);
  EXPECT_EQ(peer.pipeline().find<framer>()->last_move_at, (whole / 8) + piece);
}

}  // namespace
}  // namespace sluice::test::decoding_test
