#include <sluice/handler/channel_group.hpp>

#include <gmock/gmock.h>

#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test::channel_group_test {
namespace {

using ::testing::ElementsAre;
using testing::embedded_channel;
using testing::output_end;

void lines(pipeline& p) { p.add(line_codec()); }

/// Notes where the bytes of each write lie.
struct address_notes : writer<chain> {
  explicit address_notes(std::vector<const void*>& seen) : notes(&seen) {}
  void on_write(context& /*ctx*/, chain data) override { notes->push_back(data.part(0).data()); }

  std::vector<const void*>* notes;
};

class a_group : public ::testing::Test {
 protected:
  a_group() {
    room.add(first.channel());
    room.add(second.channel());
  }

  journal calls;
  embedded_channel first{lines};
  embedded_channel second{lines};
  channel_group room;
};

TEST_F(a_group, sends_every_spelling_of_bytes_through_each_members_handlers) {
  const std::string large(5000, 'x');
  room.broadcast("literal");
  room.broadcast(std::string("string"));
  room.broadcast(bytes::copy_of("bytes"));
  room.broadcast(std::move(chain::copy_of("cha").append(chain::copy_of("in"))));
  room.broadcast("");
  room.broadcast(large);
  const std::string expected = "literal\nstring\nbytes\nchain\n\n" + large + "\n";
  EXPECT_EQ(first.sent(), expected);
  EXPECT_EQ(second.sent(), expected);
}

TEST_F(a_group, gives_each_member_its_own_copy_of_a_typed_message) {
  room.broadcast(std::vector{1, 2, 3});
  EXPECT_EQ(first.next_written<std::vector<int>>(), (std::vector{1, 2, 3}));
  EXPECT_EQ(second.next_written<std::vector<int>>(), (std::vector{1, 2, 3}));
}

TEST_F(a_group, shares_one_buffer_between_its_members) {
  std::vector<const void*> seen;
  first.pipeline().add(address_notes(seen));
  second.pipeline().add(address_notes(seen));
  bytes large = bytes::copy_of(std::string(100'000, 'x'));
  const void* const where = large.data();
  room.broadcast(std::move(large));
  EXPECT_THAT(seen, ElementsAre(where, where));
}

TEST_F(a_group, leaves_out_the_sender) {
  room.broadcast_from(first.channel(), "text");
  room.broadcast_from(first.channel(), 7);
  EXPECT_EQ(first.sent(), "");
  EXPECT_EQ(first.next_written<int>(), std::nullopt);
  EXPECT_EQ(second.sent(), "text\n");
  EXPECT_EQ(second.next_written<int>(), 7);
}

TEST_F(a_group, keeps_the_order_of_broadcasts_writes_and_closes_on_its_own_loop) {
  room.broadcast("one");
  first.channel().write("two");
  room.broadcast("three");
  first.channel().close();
  room.broadcast("too late");
  EXPECT_EQ(first.sent(), "one\ntwo\nthree\n");
  EXPECT_EQ(first.sent_end(), output_end::fin);
  EXPECT_EQ(first.next_error(), std::nullopt);
}

TEST_F(a_group, reaches_a_channel_once_and_only_while_it_is_a_member) {
  EXPECT_FALSE(room.add(first.channel()));
  room.broadcast("in");
  EXPECT_TRUE(room.remove(first.channel()));
  EXPECT_FALSE(room.remove(first.channel()));
  EXPECT_FALSE(room.contains(first.channel()));
  room.broadcast("out");
  EXPECT_TRUE(room.add(first.channel()));
  room.broadcast("back");
  EXPECT_EQ(first.sent(), "in\nback\n");
  EXPECT_EQ(second.sent(), "in\nout\nback\n");
}

TEST_F(a_group, loses_a_member_that_closes_and_takes_no_closed_one) {
  first.receive_reset();
  EXPECT_THAT(room.members(), ElementsAre(second.channel()));
  EXPECT_FALSE(room.add(first.channel()));
  second.receive_fin();
  EXPECT_EQ(room.size(), 0);
}

TEST_F(a_group, may_be_used_from_inside_its_own_delivery) {
  first.pipeline().add(probe(calls).on("write outer", [&](context& ctx) {
    room.broadcast("inner");
    room.remove(ctx.channel());
    room.broadcast("last");
  }));
  room.broadcast("outer");
  EXPECT_EQ(first.sent(), "outer\ninner\n");
  EXPECT_EQ(second.sent(), "outer\ninner\nlast\n");
}

TEST_F(a_group, aborts_a_slow_member_at_its_write_limit_and_serves_the_rest) {
  embedded_channel slow(lines, {.write_limit = 100'000});
  slow.set_peer_reading(false);
  room.add(slow.channel());
  const std::string line(999, 'x');
  for (int count = 0; count < 90; ++count) room.broadcast(line);
  EXPECT_TRUE(slow.channel().is_open());
  for (int count = 0; count < 20; ++count) room.broadcast(line);
  EXPECT_EQ(first.sent().size(), 110'000);
  EXPECT_EQ(code_of(slow.channel().closed()), errc::write_limit);
  EXPECT_EQ(slow.sent_end(), output_end::reset);
  EXPECT_EQ(room.size(), 2);
}

TEST_F(a_group, fails_a_member_for_which_a_message_cannot_be_copied) {
  struct fragile {
    explicit fragile(int& left) : copies_left(&left) {}
    fragile(fragile&&) = default;
    fragile(const fragile& other) : copies_left(other.copies_left) {
      if ((*copies_left)-- == 0) throw std::runtime_error("no copy");
    }
    int* copies_left;
  };
  int copies_left = 0;
  room.broadcast(fragile(copies_left));
  EXPECT_EQ(first.sent_end(), output_end::reset);
  EXPECT_TRUE(second.next_written<fragile>());
}

TEST_F(a_group, closes_all_behind_its_broadcasts_and_says_when_that_is_over) {
  room.broadcast("goodbye");
  const future<void> closed = room.close_all();
  EXPECT_EQ(first.sent(), "goodbye\n");
  first.receive_fin();
  EXPECT_FALSE(closed.is_done());
  second.receive_reset();
  EXPECT_TRUE(closed.is_done());
  EXPECT_TRUE(room.close_all().is_done());
}

TEST_F(a_group, leaves_its_members_open_when_it_is_dropped) {
  room = channel_group();
  first.channel().write("still here");
  EXPECT_EQ(first.sent(), "still here\n");
}

}  // namespace
}  // namespace sluice::test::channel_group_test
