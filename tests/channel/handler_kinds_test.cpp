#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "support/probes.hpp"

namespace sluice::test::handler_kinds_test {
namespace {

using testing::embedded_channel;

struct doubler final : reader<int> {
  void on_read(context& ctx, int number) override { ctx.pass(2 * number); }
};

/// Reads two types, writes two and observes one.
struct translator final : reader<int, double>, writer<int, bool>, observer<char> {
  void on_read(context& ctx, int number) override { ctx.pass("int " + std::to_string(number)); }
  void on_read(context& ctx, double /*number*/) override { ctx.pass(std::string("double")); }
  void on_write(context& ctx, int number) override { ctx.write(std::to_string(number)); }
  void on_write(context& ctx, bool flag) override { ctx.write(flag ? "yes" : "no"); }
  void on_event(context& ctx, const char& letter) override { ctx.write(std::string(1, letter)); }
};

void expect_translation(const pipeline_builder& build) {
  embedded_channel peer(build);
  peer.receive(7);
  peer.receive(0.5);
  peer.channel().write(42);
  peer.channel().write(true);
  peer.channel().pass_event('!');
  EXPECT_EQ(peer.next_read<std::string>(), "int 7");
  EXPECT_EQ(peer.next_read<std::string>(), "double");
  EXPECT_EQ(peer.sent(), "42yes!");
  EXPECT_NE(peer.pipeline().find<translator>(), nullptr);
}

TEST(handler_kinds, a_duplex_handler_of_several_types_works_by_value) {
  expect_translation([](pipeline& p) { p.add(translator()); });
}

TEST(handler_kinds, it_works_by_unique_ptr) {
  expect_translation([](pipeline& p) { p.add(std::make_unique<translator>()); });
}

TEST(handler_kinds, it_works_by_shared_ptr) {
  expect_translation([](pipeline& p) { p.add(std::make_shared<translator>()); });
}

TEST(handler_kinds, it_works_by_a_pointer_to_its_base) {
  expect_translation([](pipeline& p) { p.add(std::unique_ptr<handler>(std::make_unique<translator>())); });
}

TEST(handler_kinds, a_null_pointer_is_refused) {
  const embedded_channel peer(no_handlers);
  EXPECT_EQ(code_thrown_by([&] { peer.pipeline().add(std::shared_ptr<handler>()); }),
            std::errc::invalid_argument);
}

TEST(handler_kinds, a_shared_handler_answers_each_channel_and_is_let_go_at_the_close) {
  struct counter final : reader<bytes> {
    void on_read(context& ctx, bytes /*input*/) override { ctx.write(std::to_string(++count)); }
    int count = 0;
  };
  const auto shared = std::make_shared<counter>();
  embedded_channel one([&](pipeline& p) { p.add(shared); });
  embedded_channel other([&](pipeline& p) { p.add(shared); });
  one.receive("x");
  other.receive("x");
  one.receive("x");
  EXPECT_EQ(one.sent(), "13");
  EXPECT_EQ(other.sent(), "2");
  one.receive_fin();
  EXPECT_EQ(shared.use_count(), 2);
}

void add_one(context& ctx, int number) { ctx.pass(number + 1); }

TEST(handler_kinds, functions_and_lambdas_read) {
  embedded_channel peer([](pipeline& p) {
    p.add(add_one).add(&add_one);
    p.add([](context& ctx, const int& number) noexcept { ctx.pass(10 * number); });
    p.add([sum = std::make_unique<int>()](context& ctx, int number) mutable { ctx.pass(*sum += number); });
  });
  peer.receive(1);
  peer.receive(2);
  EXPECT_EQ(peer.next_read<int>(), 30);
  EXPECT_EQ(peer.next_read<int>(), 70);
}

TEST(messages, skip_handlers_that_did_not_declare_their_exact_type) {
  embedded_channel peer([](pipeline& p) { p.add(doubler()).add(doubler()); });
  peer.receive(3);
  peer.receive(3L);
  EXPECT_EQ(peer.next_read<int>(), 12);
  EXPECT_EQ(peer.next_read<long>(), 3);
}

TEST(messages, end_at_a_handler_that_does_not_pass_them_on) {
  embedded_channel peer([](pipeline& p) { p.add([](context&, int) {}); });
  peer.receive(3);
  EXPECT_FALSE(peer.next_read<int>());
}

TEST(messages, an_lvalue_is_copied_and_an_rvalue_is_moved) {
  std::string kept(100, 'k');
  auto unique = std::make_unique<int>();
  const int* const address = unique.get();
  embedded_channel peer([&](pipeline& p) {
    p.add([&](context& ctx, int) {
      ctx.pass(kept);
      ctx.pass(std::move(unique));
    });
  });
  peer.receive(0);
  EXPECT_EQ(peer.next_read<std::string>(), std::string(100, 'k'));
  EXPECT_EQ(kept, std::string(100, 'k'));
  EXPECT_EQ(peer.next_read<std::unique_ptr<int>>().value().get(), address);
}

TEST(messages, any_message_sees_everything_in_both_directions_unless_a_type_is_declared) {
  struct spy final : reader<any_message, char>, writer<any_message> {
    void on_read(context& /*ctx*/, char /*letter*/) override { seen.emplace_back("typed"); }
    void on_read(context& ctx, any_message message) override {
      seen.push_back(message.type_name());
      if (int* number = message.get_if<int>()) ++*number;
      ctx.pass(std::move(message));
    }
    void on_write(context& ctx, any_message message) override {
      seen.push_back(message.type_name());
      ctx.write(std::move(message));
    }
    journal seen;
  };
  embedded_channel peer([](pipeline& p) { p.add(spy()).add(doubler()); });
  peer.receive(1);
  peer.receive("text");
  peer.receive('c');
  peer.channel().write("out");
  EXPECT_EQ(peer.pipeline().find<spy>()->seen, (journal{"int", "sluice::bytes", "typed", "sluice::chain"}));
  EXPECT_EQ(peer.next_read<int>(), 4);
  EXPECT_EQ(peer.sent(), "out");
}

TEST(messages, a_stored_message_keeps_its_type_and_alignment_while_it_waits) {
  struct alignas(256) wide {
    int value;
  };
  std::vector<stored_message> waiting;
  embedded_channel peer([&](pipeline& p) {
    p.add("store", [&](context&, any_message message) { waiting.emplace_back(std::move(message)); });
  });
  peer.receive(wide{5});
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(waiting.at(0).get_if<wide>()) % alignof(wide), 0U);
  peer.pipeline().find_context("store")->pass(std::move(waiting.at(0)));
  EXPECT_EQ(peer.next_read<wide>().value().value, 5);
}

TEST(writes, start_before_the_handler_from_a_context_and_at_the_tail_from_a_channel) {
  journal calls;
  embedded_channel peer(
      [&](pipeline& p) { p.add("a", probe(calls)).add("b", probe(calls)).add("c", probe(calls)); });
  peer.pipeline().find_context("b")->write("1");
  peer.channel().write("2");
  EXPECT_EQ(only(calls, "write"), (journal{"a write 1", "c write 2", "b write 2", "a write 2"}));
  EXPECT_EQ(peer.sent(), "12");
}

TEST(writes, every_way_of_spelling_bytes_meets_a_writer_of_chains) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  const channel& out = peer.channel();
  std::string text = "x";
  const std::string constant = "x";
  out.write("x");
  out.write(u8"x");
  out.write(text);
  out.write(constant);
  out.write(text.data());
  out.write(text.c_str());
  out.write(std::string("x"));
  out.write(std::u8string(u8"x"));
  out.write(std::string_view("x"));
  out.write(std::vector<char>{'x'});
  out.write(std::vector<std::uint8_t>{'x'});
  out.write(std::array{std::byte{'x'}});
  out.write(std::span(text));
  out.write(std::as_bytes(std::span(text)));
  out.write(bytes::copy_of("x"));
  out.write(std::move(buffer().write("x")));
  out.write(chain::copy_of("x"));
  EXPECT_EQ(only(calls, "write"), journal(17, "write x"));
  EXPECT_EQ(peer.sent(), std::string(17, 'x'));
}

TEST(writes, views_are_copied_and_small_and_large_writes_keep_their_order) {
  embedded_channel peer(no_handlers);
  peer.set_peer_reading(false);
  std::string expected;
  for (const std::size_t size : {1U, 5000U, 0U, 100U, 70000U, 4095U, 4096U, 3U}) {
    std::string text(size, static_cast<char>('a' + (size % 26)));
    expected += text + text;
    peer.channel().write(std::string(text));
    peer.channel().write(std::string_view(text));
    text.assign(size, '?');
  }
  peer.set_peer_reading(true);
  EXPECT_TRUE(peer.sent() == expected);
}

TEST(writes, need_no_flush) {
  embedded_channel peer([](pipeline& p) { p.add([](context& ctx, int) { ctx.write("reply"); }); });
  peer.receive(1);
  EXPECT_EQ(peer.sent(), "reply");
  peer.channel().write("unasked");
  EXPECT_EQ(peer.sent(), "unasked");
}

TEST(writes, flush_makes_holding_handlers_emit_from_the_caller_to_the_head) {
  embedded_channel peer([](pipeline& p) { p.add(cork()).add("middle", cork()).add(cork()); });
  context& middle = *peer.pipeline().find_context("middle");
  peer.channel().write("tail");
  middle.write("middle");
  EXPECT_EQ(peer.sent(), "");
  middle.flush();
  EXPECT_EQ(peer.sent(), "middle");
  peer.channel().flush();
  EXPECT_EQ(peer.sent(), "tail");
}

}  // namespace
}  // namespace sluice::test::handler_kinds_test
