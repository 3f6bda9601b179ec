#include <sluice/buffer/bytes.hpp>

#include <gtest/gtest.h>

#include <thread>

#include <sluice/buffer/chain.hpp>

#include "support/thrown_by.hpp"

namespace sluice::test::bytes_test {
namespace {

const void* memory_of(const readable& data) { return data.data(); }

TEST(shared_bytes, are_sliced_without_copying) {
  bytes whole = bytes::copy_of("hello world");
  const char* const start = whole.data();
  EXPECT_EQ(memory_of(whole.share()), start);
  EXPECT_EQ(memory_of(whole.slice(6)), start + 6);
  EXPECT_EQ(whole.slice(1, 3).view(), "ell");
  EXPECT_EQ(memory_of(whole.take(6)), start);
  EXPECT_EQ(whole.view(), "world");
}

TEST(shared_bytes, outlive_the_original_and_are_read_independently) {
  bytes original = bytes::copy_of("hello");
  const bytes shared = original.share();
  original.skip(2);
  original = bytes::copy_of("other");
  EXPECT_EQ(shared.view(), "hello");
}

TEST(shared_bytes, are_copied_to_memory_of_their_own) {
  const bytes original = bytes::copy_of("hello");
  const bytes copied = original.copy();
  EXPECT_TRUE(copied == original);
  EXPECT_NE(memory_of(copied), memory_of(original));
}

TEST(shared_bytes, refuse_a_read_past_the_end_and_consume_nothing) {
  bytes data = bytes::copy_of("abc");
  EXPECT_EQ(thrown_by([&] { data.read<std::uint32_t>(); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.peek<std::uint16_t>(2); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.read_unsigned(4); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.read_string(4); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.take(4); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.skip(bytes::npos); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.slice(4); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.slice(bytes::npos, 2); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data[3]; }), errc::out_of_bounds);
  EXPECT_EQ(data.view(), "abc");
}

TEST(shared_bytes, are_searched_only_within_the_slice) {
  const bytes data = bytes::copy_of("\r\na\r\nb\r\n").slice(2, 5);
  EXPECT_EQ(data.find('\r'), 1U);
  EXPECT_EQ(data.find('\r', 2), 4U);
  EXPECT_EQ(data.find("\r\n"), 1U);
  EXPECT_EQ(data.find("\r\n", 2), bytes::npos);
  EXPECT_EQ(data.find("a", 99), bytes::npos);
  EXPECT_EQ(bytes().find(""), 0U);
}

TEST(shared_bytes, shrink_only_if_they_pin_a_larger_block) {
  bytes large = bytes::copy_of(std::string(4000, 'x'));
  bytes small = large.slice(0, 3);
  const void* const block = memory_of(large);
  EXPECT_TRUE(small.pins_larger_block());
  large.shrink_to_fit();
  small.shrink_to_fit();
  EXPECT_EQ(memory_of(large), block);
  EXPECT_FALSE(small.pins_larger_block());
  EXPECT_EQ(small.view(), "xxx");
}

TEST(wrapped_memory, is_released_once_by_the_thread_that_drops_the_last_share) {
  const std::string memory = "hello";
  std::vector<std::thread::id> releasers;
  bytes wrapped = bytes::wrap(memory, [&] { releasers.push_back(std::this_thread::get_id()); });
  bytes last = wrapped.slice(1);
  EXPECT_EQ(memory_of(wrapped), memory.data());
  wrapped = {};
  EXPECT_TRUE(releasers.empty());

  std::thread dropper([&] { last = {}; });
  const std::vector expected{dropper.get_id()};
  dropper.join();
  EXPECT_EQ(releasers, expected);
}

TEST(wrapped_memory, is_never_written) {
  const std::string memory = "hello world";
  buffer(bytes::wrap(memory, {})).set<char>(0, 'j');
  chain middle = bytes::wrap(memory, {}).slice(4, 3);
  EXPECT_EQ(middle.prepend("<").append(">").to_string(), "<o w>");
  EXPECT_EQ(memory, "hello world");
}

TEST(wrapped_memory, can_be_a_string_of_any_length) {
  std::string text(1000, 'x');
  const void* const memory = text.data();
  EXPECT_EQ(memory_of(bytes::wrap(std::move(text))), memory);
  EXPECT_EQ(bytes::wrap(std::string("short")).view(), "short");
}

TEST(hex_dumps, show_offsets_digits_and_printable_characters) {
  EXPECT_EQ(hex_dump(bytes::copy_of("Hello, world!\r\n\xff~\x7f")),
            "00000000  48 65 6c 6c 6f 2c 20 77  6f 72 6c 64 21 0d 0a ff  |Hello, world!...|\n"
            "00000010  7e 7f                                             |~.|\n");
  EXPECT_EQ(hex_dump(chain::copy_of("a").append(bytes::copy_of("b"))), hex_dump("ab"));
  EXPECT_EQ(hex_dump(""), "");
}

TEST(wrapped_memory, of_a_string_is_pinned_by_a_small_part_of_it) {
  const bytes whole = bytes::wrap(std::string(100'000, 'x'));
  EXPECT_FALSE(whole.pins_larger_block());
  EXPECT_TRUE(whole.slice(0, 5000).pins_larger_block());

  std::string cut_short(100'000, 'x');
  cut_short.resize(5000);
  EXPECT_TRUE(bytes::wrap(std::move(cut_short)).pins_larger_block());
}

}  // namespace
}  // namespace sluice::test::bytes_test
