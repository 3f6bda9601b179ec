// Files, sources and output marks, on a channel that has no sendfile.

#include <gmock/gmock.h>

#include <deque>

#include <sluice/codec/length_field_codec.hpp>
#include <sluice/testing/embedded_channel.hpp>

#include "support/peer.hpp"
#include "support/temporary_file.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::sources_test {
namespace {

using namespace std::chrono_literals;
using sluice::testing::embedded_channel;
using sluice::testing::output_end;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct shouter final : writer<chain> {
  void on_write(context& ctx, chain data) override {
    std::string text = data.to_string();
    for (char& each : text) each = static_cast<char>(std::toupper(each));
    ctx.write(text);
  }
};

source pieces(std::deque<std::string> all) {
  return source([all = std::move(all)](std::size_t /*most*/) mutable {
    if (all.empty()) return bytes();
    const std::string next = std::move(all.front());
    all.pop_front();
    if (next == "throw") throw std::runtime_error("the disk is on fire");
    return bytes::copy_of(next);
  });
}

TEST(files, say_why_they_cannot_be_opened) {
  EXPECT_EQ(file::open("/no/such").error().message(), "open /no/such: no such file or directory");
  EXPECT_EQ(file::open("/").error(), std::errc::is_a_directory);
  EXPECT_THAT(file::open("/dev/null").error().message(), HasSubstr("no regular file"));
  EXPECT_THAT(file::open("/proc/self/status").error().message(), HasSubstr("does not tell its size"));
  EXPECT_THAT(file::open(std::string("/\0x", 3)).error().message(), HasSubstr("NUL"));
  EXPECT_GT(file::open("/proc/self/exe").value().size(), 0U);
}

TEST(files, are_sliced_within_their_bounds) {
  const file whole = file_holding("abcdef");
  EXPECT_EQ(source(whole.slice(1, 4).slice(1, 2)).read(10).view(), "cd");
  EXPECT_EQ(thrown_by([&] { whole.slice(7, 0); }), errc::out_of_bounds);
  EXPECT_EQ(thrown_by([&] { whole.slice(2, UINT64_MAX); }), errc::out_of_bounds);
}

TEST(files, meet_every_handler_that_takes_bytes_and_keep_their_place) {
  embedded_channel channel([](pipeline& p) { p.add(shouter()); });
  channel.channel().write("a");
  channel.channel().write(file_holding("file"));
  channel.channel().write(file_holding(""));
  channel.channel().write("z");
  channel.channel().close();
  EXPECT_EQ(channel.sent(), "AFILEZ");
  EXPECT_EQ(channel.sent_end(), output_end::fin);
}

TEST(files, do_not_slip_past_a_handler_that_takes_any_message) {
  struct type_lister final : writer<any_message> {
    void on_write(context& ctx, any_message message) override { ctx.write(message.type_name()); }
  };
  embedded_channel channel([](pipeline& p) { p.add(type_lister()); });
  channel.channel().write(file_holding("file"));
  EXPECT_EQ(channel.sent(), "sluice::chain");
}

TEST(files, reach_a_handler_whole_if_it_asks_and_what_it_adds_stays_around_them) {
  struct enclosing final : writer<source> {
    void on_write(context& ctx, source body) override {
      ctx.write("size " + std::to_string(body.as_file()->size()) + ":");
      ctx.write(std::move(body));
      ctx.write(":end");
    }
  };
  embedded_channel channel([](pipeline& p) { p.add(shouter()).add(enclosing()); });
  channel.channel().write(file_holding("file"));
  EXPECT_EQ(channel.sent(), "SIZE 4:FILE:END");
}

TEST(files, count_as_little_however_long_but_many_make_the_channel_unwritable) {
  embedded_channel channel({}, {.write_limit = 1 << 20});
  channel.set_peer_reading(false);
  const file large = file_holding(patterned_bytes(2 << 20));
  for (int i = 0; i < 100; ++i) channel.channel().write(large);
  EXPECT_FALSE(channel.channel().is_writable());
  channel.run();
  EXPECT_TRUE(channel.channel().is_open());
  EXPECT_LT(channel.channel().queued_bytes(), 300U << 10);
}

TEST(sources, are_read_only_as_fast_as_the_peer_takes_them) {
  embedded_channel channel({});
  channel.set_peer_reading(false);
  std::size_t made = 0;
  channel.channel().write(source([&](std::size_t most) {
    return made < (4 << 20) ? (made += most, bytes::copy_of(std::string(most, 'x'))) : bytes();
  }));
  channel.channel().close();
  channel.advance(1s);
  EXPECT_LE(made, 128U << 10);
  EXPECT_EQ(channel.sent_end(), output_end::none);
  channel.set_peer_reading(true);
  EXPECT_EQ(channel.sent().size(), 4U << 20);
  EXPECT_EQ(channel.sent_end(), output_end::fin);
}

TEST(sources, give_a_framer_each_piece_and_leave_the_pipeline_as_it_was) {
  embedded_channel channel([](pipeline& p) { p.add("framer", length_field_codec({.width = 1})); });
  channel.channel().write(pieces({"ab", "c"}));
  EXPECT_EQ(channel.sent(), "\2ab\1c");
  EXPECT_THAT(channel.pipeline().names(), ElementsAre("framer"));
}

TEST(sources, that_throw_end_the_stream_with_a_reset_even_if_a_handler_takes_the_error) {
  struct forgiving final : handler {
    void on_error(context& /*ctx*/, const error& /*failure*/) override {}
  };
  embedded_channel channel([](pipeline& p) { p.add(forgiving()); });
  channel.channel().write(pieces({"good", "throw"}));
  channel.channel().write("after the hole");
  channel.channel().close();
  channel.advance(1s);
  EXPECT_EQ(channel.sent(), "good");
  EXPECT_EQ(channel.sent_end(), output_end::reset);
  EXPECT_THAT(channel.channel().closed().wait().error().message(), HasSubstr("on fire"));
}

struct hoarder final : writer<chain> {
  void on_write(context& ctx, chain data) override {
    ctx.set_held_bytes(held.append(std::move(data)).size());
  }
  void on_flush(context& ctx) override {
    ctx.write(std::exchange(held, {}));
    ctx.set_held_bytes(0);
  }
  chain held;
};

TEST(sources, are_not_stuck_behind_a_handler_that_waits_for_a_flush) {
  for (const std::string& head : {std::string(), std::string(70'000, 'h')}) {
    embedded_channel channel([](pipeline& p) { p.add(hoarder()); });
    const std::string content = patterned_bytes(1 << 20);
    channel.channel().write(head);
    channel.channel().write(file_holding(content));
    channel.channel().close();
    EXPECT_TRUE(channel.sent() == head + content);
  }
}

TEST(sources, that_a_handler_writes_as_its_last_word_are_sent_before_the_fin) {
  struct signer final : handler {
    void on_output_closing(context& ctx) override { ctx.write(pieces({" yours", " truly"})); }
  };
  embedded_channel channel([](pipeline& p) { p.add(signer()); });
  channel.channel().write("letter");
  channel.channel().close();
  EXPECT_EQ(channel.sent(), "letter yours truly");
  EXPECT_EQ(channel.sent_end(), output_end::fin);
}

TEST(sources, stop_when_the_channel_fails_though_files_go_on) {
  embedded_channel channel([](pipeline& p) { p.add(hoarder()); });
  channel.channel().write(file_holding("file"));
  channel.channel().write(pieces({"never"}));
  channel.channel().write("nor this");
  channel.channel().fail(error(errc::malformed, "go on"));
  channel.advance(1s);
  EXPECT_EQ(channel.sent(), "file");
  EXPECT_EQ(channel.sent_end(), output_end::reset);
}

TEST(sources, report_progress_when_tracked) {
  embedded_channel channel({});
  std::vector<write_progress> seen;
  const tracked_write tracked = channel.channel().write_tracked(
      file_holding(patterned_bytes(1 << 20)), [&](write_progress now) { seen.push_back(now); });
  channel.channel().write("later");
  channel.run();
  ASSERT_GT(seen.size(), 4U);
  EXPECT_EQ(seen.front().total, 0U);
  EXPECT_EQ(seen.back().sent, 1U << 20);
  EXPECT_EQ(seen.back().total, 1U << 20);
  EXPECT_TRUE(tracked.done().is_done() && tracked.done().wait());
}

/// Sends one write a second.
class dripper final : public writer<chain, output_mark> {
 public:
  void on_added(context& ctx) override {
    ctx.schedule_at_fixed_rate(1s, 1s, [this, &ctx] { drip(ctx); });
  }
  void on_write(context& /*ctx*/, chain data) override { waiting_.emplace_back(std::move(data)); }
  void on_write(context& /*ctx*/, output_mark mark) override { waiting_.emplace_back(std::move(mark)); }

 private:
  void drip(context& ctx) {
    if (waiting_.empty()) return;
    auto oldest = std::move(waiting_.front());
    waiting_.pop_front();
    oldest.index() == 0 ? ctx.write(std::move(std::get<0>(oldest)))
                        : ctx.pass_mark(std::move(std::get<1>(oldest)));
  }

  std::deque<std::variant<chain, output_mark>> waiting_;
};

TEST(output_marks, keep_a_close_and_a_tracked_write_behind_what_a_handler_holds) {
  embedded_channel channel([](pipeline& p) { p.add(dripper()); });
  const tracked_write first = channel.channel().write_tracked("a");
  for (int i = 0; i < 40; ++i) channel.channel().write("b");
  channel.channel().close();
  channel.run();
  EXPECT_FALSE(first.done().is_done());
  channel.advance(2s);
  EXPECT_TRUE(first.done().is_done());
  channel.advance(40s);  // Longer than the close timeout, which progress renews.
  EXPECT_EQ(channel.sent(), "a" + std::string(40, 'b'));
  EXPECT_EQ(channel.sent_end(), output_end::none);
  channel.advance(1s);
  EXPECT_EQ(channel.sent_end(), output_end::fin);
}

TEST(output_marks, that_never_go_on_end_a_close_with_a_reset) {
  struct forgetful final : writer<output_mark> {
    void on_write(context& /*ctx*/, output_mark /*mark*/) override {}
  };
  embedded_channel channel([](pipeline& p) { p.add(forgetful()); });
  channel.channel().close();
  channel.advance(31s);
  EXPECT_EQ(channel.sent_end(), output_end::reset);
}

}  // namespace
}  // namespace sluice::test::sources_test
