#include <sluice/buffer/chain.hpp>

#include <gtest/gtest.h>

#include "support/thrown_by.hpp"

namespace sluice::test::chain_test {
namespace {

chain chain_of(std::initializer_list<std::string_view> parts) {
  chain joined;
  for (const std::string_view part : parts) joined.append(bytes::copy_of(part));
  return joined;
}

const void* memory_of(const chain& data, std::size_t index) { return data.part(index).data(); }

TEST(chains, join_and_split_without_copying) {
  const bytes head = bytes::copy_of("head");
  const bytes body = bytes::copy_of("body");
  chain joined = body.share();
  const chain front = joined.prepend(head.share()).take(6);
  EXPECT_EQ(front.to_string(), "headbo");
  EXPECT_EQ(memory_of(front, 0), head.data());
  EXPECT_EQ(memory_of(front, 1), body.data());
  EXPECT_EQ(memory_of(joined, 0), body.data() + 2);
}

TEST(chains, that_wait_link_only_what_is_large_and_fills_its_block) {
  const bytes large = bytes::copy_of(std::string(60'000, 'x'));
  chain waiting;
  waiting.append_compactly(large.share()).append_compactly(large.slice(0, 5000));
  EXPECT_EQ(waiting.size(), 65'000U);
  EXPECT_EQ(memory_of(waiting, 0), large.data());
  EXPECT_NE(memory_of(waiting, 1), large.data());
}

TEST(chains, have_no_empty_parts) { EXPECT_EQ(chain_of({"", "a", "", "b", ""}).part_count(), 2U); }

TEST(chains, put_a_small_header_in_front_without_a_new_part) {
  chain message = chain::copy_of("body");
  EXPECT_EQ(message.prepend("len:").append("\r\n").to_string(), "len:body\r\n");
  EXPECT_EQ(message.part_count(), 1U);
}

TEST(chains, make_few_parts_of_many_small_appends_and_move_no_byte) {
  chain text = chain::copy_of("x");
  const void* const first = memory_of(text, 0);
  for (int i = 1; i < 10'000; ++i) text.append("x");
  EXPECT_EQ(text.to_string(), std::string(10'000, 'x'));
  EXPECT_LT(text.part_count(), 10U);
  EXPECT_EQ(memory_of(text, 0), first);
}

TEST(chains, read_numbers_across_parts) {
  chain data = chain_of({"\1", "\2\3", "\4\5"});
  EXPECT_EQ(data.peek<std::uint32_t>(1, std::endian::little), 0x05040302U);
  EXPECT_EQ(data.read<std::uint32_t>(), 0x01020304U);
  EXPECT_EQ(data.to_string(), "\5");
}

TEST(chains, find_text_across_parts) {
  const chain data = chain_of({"a\r", "\n", "\r", "\nb"});
  EXPECT_EQ(data.find("\r\n\r\n"), 1U);
  EXPECT_EQ(data.find("\r\n\r\n", 2), chain::npos);
}

TEST(chains, copy_to_flatten_only_if_they_have_several_parts) {
  const chain single = chain_of({"one"});
  EXPECT_EQ(single.flatten().data(), memory_of(single, 0));
  EXPECT_EQ(chain_of({"one", "two"}).flatten().view(), "onetwo");
  EXPECT_TRUE(chain().flatten().empty());
}

TEST(chains, refuse_a_read_past_the_end_and_consume_nothing) {
  chain data = chain_of({"a", "bc"});
  EXPECT_EQ(thrown_by([&] { data.read<std::uint32_t>(); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.skip(4); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.take(4); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.slice(chain::npos, 2); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { data.part(2); }), errc::out_of_bounds);
  EXPECT_EQ(data.to_string(), "abc");
}

}  // namespace
}  // namespace sluice::test::chain_test
