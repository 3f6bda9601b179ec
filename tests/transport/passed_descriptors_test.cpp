// Descriptors on unix connections. Pipes show what became of them: one ends when its last writer is closed.

#include <fcntl.h>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/codec/line_codec.hpp>

#include "support/descriptor_limit.hpp"
#include "transport/plain_sockets.hpp"

namespace sluice::test::passed_descriptors_test {
namespace {

class passed_descriptors : public both_pollers {
 protected:
  void SetUp() override {
    both_pollers::SetUp();
    if (!IsSkipped()) loops_.emplace(on_poller());
  }

  channel adopt(descriptor socket, unsigned most, const pipeline_builder& build) {
    return value_of(
        client_bootstrap(*loops_).socket({.max_descriptors = most}).pipeline(build).adopt(std::move(socket)));
  }

  /// Notes each line, and what each descriptor holds.
  channel note_all(unsigned most) {
    return adopt(std::move(ends[0]), most, [this](pipeline& p) {
      p.add(line_codec());
      p.add([this](context& /*ctx*/, bytes line) { notes.put(std::string(line.view())); });
      p.add([this](context& /*ctx*/, descriptors passed) {
        for (const descriptor& each : passed.list) {
          EXPECT_EQ(fcntl(each.get(), F_GETFD), FD_CLOEXEC);
          notes.put("<" + read_pipe(each) + ">");
        }
      });
    });
  }

  std::array<descriptor, 2> ends = socket_pair(SOCK_STREAM);
  plain_socket far{std::move(ends[1])};
  mailbox<std::string> notes;

 private:
  std::optional<loop_group> loops_;
};
ON_BOTH_POLLERS(passed_descriptors);

TEST_P(passed_descriptors, keep_their_exact_place_among_bytes_that_come_in_one_read) {
  far.send("one\n");
  far.send("two\n");
  far.send("three\nfour\n", {}, {pipe_holding("a").get(), pipe_holding("b").get()});
  far.send("\n", {}, {pipe_holding("c").get()});
  far.send("five\n");
  const channel near = note_all(2);
  for (const char* expected : {"one", "two", "<a>", "<b>", "three", "four", "<c>", "", "five"})
    EXPECT_EQ(notes.take(), expected);
}

TEST_P(passed_descriptors, that_a_channel_writes_keep_their_place_also_in_a_full_socket) {
  const channel reader = note_all(2);
  read_pause pause = reader.pause_reading();
  const channel writer = adopt(far.release(), 0, [](pipeline& p) { p.add(line_codec()); });
  const std::string line(8000, 'x');
  for (int i = 0; i < 60; ++i) {
    writer.write(descriptors(pipe_holding(std::to_string(i))));
    writer.write(descriptors(pipe_holding("second")));
    writer.write(line);
  }
  writer.close();
  run_some_turns(writer.loop());
  EXPECT_GT(writer.queued_bytes(), 0U);
  pause.release();
  for (int i = 0; i < 60; ++i) {
    ASSERT_EQ(notes.take(), "<" + std::to_string(i) + ">");
    ASSERT_EQ(notes.take(), "<second>");
    ASSERT_TRUE(notes.take() == line);
  }
  EXPECT_TRUE(outcome_of(writer.closed()));
}

TEST_P(passed_descriptors, that_were_sent_are_closed_here) {
  auto [reading, writing] = make_pipe();
  const channel near = note_all(0);
  near.write(descriptors(std::move(writing)));
  near.write("x");
  EXPECT_EQ(far.receive().descriptors.size(), 1U);
  EXPECT_EQ(read_pipe(reading), "");
}

TEST_P(passed_descriptors, beyond_the_bound_fail_the_channel_and_are_closed) {
  for (const unsigned most : {0U, 2U}) {
    auto [own, other] = socket_pair(SOCK_STREAM);
    auto [reading, writing] = make_pipe();
    plain_socket(std::move(other)).send("x", {}, std::vector(most + 1, writing.get()));
    writing = {};
    EXPECT_THAT(error_of(adopt(std::move(own), most, discard_input).closed()), says("max_descriptors"));
    EXPECT_EQ(read_pipe(reading), "");
  }
}

TEST_P(passed_descriptors, that_no_handler_takes_fail_the_channel) {
  far.send("x", {}, {pipe_holding("").get()});
  EXPECT_EQ(error_of(adopt(std::move(ends[0]), 1, discard_input).closed()), errc::unhandled_message);
}

TEST_P(passed_descriptors, that_the_process_has_no_room_for_fail_the_channel) {
  const channel near = note_all(1);
  const descriptor passed = pipe_holding("");
  const descriptor_limit limit;
  const auto all = limit.use_up();
  far.send("x", {}, {passed.get()});
  EXPECT_EQ(error_of(near.closed()), std::errc::too_many_files_open);
}

TEST_P(passed_descriptors, that_no_byte_follows_are_an_error_at_the_close) {
  for (const bool peer_has_finished : {false, true}) {
    auto [own, other] = socket_pair(SOCK_STREAM);
    auto [reading, writing] = make_pipe();
    const channel near = adopt(std::move(own), 0, discard_input);
    const work_token work = near.begin_work();
    if (peer_has_finished) {
      shutdown(other.get(), SHUT_WR);
      value_of(work.input_closed());
    }
    near.write(descriptors(std::move(writing)));
    near.close();
    EXPECT_THAT(error_of(near.closed()), says("no byte was written"));
    EXPECT_EQ(read_pipe(reading), "");
  }
}

TEST_P(passed_descriptors, that_are_too_many_for_the_kernel_fail_the_channel) {
  const channel near = note_all(0);
  descriptors many;
  many.list.resize(descriptors::most + 1);
  near.write(std::move(many));
  EXPECT_THAT(error_of(near.closed()), says("at most 253"));
}

}  // namespace
}  // namespace sluice::test::passed_descriptors_test
