#include <sluice/buffer/buffer.hpp>

#include <gtest/gtest.h>

#include <limits>
#include <new>

#include "support/thrown_by.hpp"

namespace sluice::test::buffer_test {
namespace {

using namespace std::string_view_literals;

TEST(buffers, are_read_from_the_front_while_written_at_the_back) {
  buffer data;
  data.write("hello ");
  EXPECT_EQ(data.read_string(4), "hell");
  data.write(bytes::copy_of("world").span());
  EXPECT_EQ(data.view(), "o world");
  EXPECT_EQ(data[2], 'w');
}

TEST(buffers, grow_in_few_steps) {
  buffer data;
  int growths = 0;
  for (int i = 0; i < 100'000; ++i) {
    growths += data.room() == 0 ? 1 : 0;
    data.write("x");
  }
  EXPECT_EQ(data, std::string(100'000, 'x'));
  EXPECT_LT(growths, 25);
}

TEST(buffers, can_be_written_to_themselves_while_they_grow) {
  buffer data;
  data.write("x");
  for (int i = 0; i < 10; ++i) data.write(data);
  EXPECT_EQ(data, std::string(1024, 'x'));
}

TEST(buffers, refuse_an_impossible_size_and_keep_their_bytes) {
  buffer data;
  data.write("kept");
  EXPECT_THROW(data.reserve(std::numeric_limits<std::size_t>::max()), std::bad_alloc);
  EXPECT_THROW(data.reserve(std::numeric_limits<std::size_t>::max() - 10), std::bad_alloc);
  EXPECT_EQ(data.view(), "kept");
}

TEST(buffers, hold_integers_in_both_byte_orders) {
  buffer data;
  data.write<std::int8_t>(-1).write<std::uint16_t>(0x0102).write<std::int32_t>(-2, std::endian::little);
  data.write<std::uint64_t>(0x0102030405060708);
  EXPECT_EQ(data.view(), "\xff\1\2\xfe\xff\xff\xff\1\2\3\4\5\6\7\10");
  EXPECT_EQ(data.peek<std::uint16_t>(1, std::endian::little), 0x0201);
  EXPECT_EQ(data.read<std::int8_t>(), -1);
  EXPECT_EQ(data.read<std::uint16_t>(), 0x0102);
  EXPECT_EQ(data.read<std::int32_t>(std::endian::little), -2);
  EXPECT_EQ(data.read<std::uint64_t>(), 0x0102030405060708U);
}

TEST(buffers, hold_floats_in_both_byte_orders) {
  buffer data;
  data.write<float>(1.5F).write<double>(-2.0, std::endian::little);
  EXPECT_EQ(data.view(), "\x3f\xc0\0\0\0\0\0\0\0\0\0\xc0"sv);
  EXPECT_EQ(data.read<float>(), 1.5F);
  EXPECT_EQ(data.read<double>(std::endian::little), -2.0);
}

TEST(buffers, hold_unsigned_integers_of_every_width) {
  for (std::size_t width = 1; width <= 8; ++width) {
    const std::uint64_t value = std::uint64_t{0xf1f2f3f4f5f6f7f8} >> (8 * (8 - width));
    const std::string big("\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8", width);
    buffer data;
    data.write_unsigned(value, width).write_unsigned(value, width, std::endian::little);
    EXPECT_EQ(data.view(), big + std::string(big.rbegin(), big.rend()));
    EXPECT_EQ(data.read_unsigned(width), value);
    EXPECT_EQ(data.read_unsigned(width, std::endian::little), value);
  }
}

TEST(buffers, refuse_a_bad_width_and_a_value_that_does_not_fit) {
  buffer data;
  EXPECT_EQ(thrown_by([&] { data.write_unsigned(1 << 24, 3); }), std::errc::value_too_large);
  for (const std::size_t width : {0U, 9U}) {
    EXPECT_EQ(thrown_by([&] { data.write_unsigned(0, width); }), std::errc::invalid_argument);
    EXPECT_EQ(thrown_by([&] { data.read_unsigned(width); }), std::errc::invalid_argument);
  }
  EXPECT_TRUE(data.empty());
}

TEST(buffers, let_a_length_be_filled_in_afterwards) {
  buffer data;
  data.write<std::uint16_t>(0).write("xyz").set<std::uint16_t>(0, 3);
  EXPECT_EQ(data.view(), "\0\3xyz"sv);
  EXPECT_EQ(thrown_by([&] { data.set<std::uint16_t>(4, 0); }), errc::out_of_bounds);
}

TEST(buffers, lend_their_room_to_other_code) {
  buffer data;
  const std::span<char> room = data.prepare(1000);
  ASSERT_GE(room.size(), 1000U);
  data.commit("abc"sv.copy(room.data(), room.size()));
  EXPECT_EQ(thrown_by([&] { data.commit(data.room() + 1); }), errc::out_of_bounds);
  EXPECT_EQ(data.view(), "abc");
}

TEST(buffers, regain_their_room_when_cleared) {
  buffer data(200);
  const std::size_t room = data.room();
  data.write("hello").clear();
  EXPECT_TRUE(data.empty());
  EXPECT_EQ(data.room(), room);
}

TEST(buffers, never_overwrite_a_slice_that_was_taken) {
  buffer data;
  const bytes taken = data.write("hello").take(5);
  data.clear();
  data.write("other");
  EXPECT_EQ(taken.view(), "hello");
}

TEST(buffers, freeze_and_thaw_without_copying) {
  buffer data;
  const void* const memory = data.write("hello").data();
  bytes frozen = std::move(data);
  buffer thawed(std::move(frozen));
  EXPECT_EQ(thawed.write("!").view(), "hello!");
  EXPECT_EQ(thawed.data(), memory);
}

TEST(buffers, copy_shared_bytes_to_thaw_them) {
  const bytes original = bytes::copy_of("hello");
  buffer thawed(original.share());
  thawed.set<char>(0, 'j');
  EXPECT_EQ(thawed.view(), "jello");
  EXPECT_EQ(original.view(), "hello");
}

}  // namespace
}  // namespace sluice::test::buffer_test
