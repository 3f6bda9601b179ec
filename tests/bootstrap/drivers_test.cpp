// Kinds of channel that users write.

#include <gmock/gmock.h>

#include <sluice/sluice.hpp>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::drivers_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// What a driver has been asked to do, and how it is to answer.
struct script {
  std::optional<driver_link> link;
  std::vector<std::string> calls;
  std::size_t room = SIZE_MAX;
  std::string throws_in;
};

class scripted_driver final : public channel_driver {
 public:
  explicit scripted_driver(script& shared) : script_(shared) {}
  ~scripted_driver() override { script_.calls.emplace_back("destroyed"); }

  driver_traits traits() const override { return {.remote = address::in_process("far")}; }
  void start(driver_link link) override {
    fail_if_asked("start");
    script_.link = link;
  }
  void set_receiving(bool /*on*/) noexcept override { EXPECT_TRUE(script_.link) << "it has not started"; }

  std::size_t send(const chain& data) override {
    fail_if_asked("send");
    const std::size_t taken = std::min(data.size(), script_.room);
    script_.room -= taken;
    if (taken != 0) script_.calls.push_back(data.slice(0, taken).to_string());
    return taken;
  }

  bool takes(const any_message& message) const noexcept override { return message.get_if<int>() != nullptr; }
  void send_messages(outgoing_messages waiting) override {
    while (const any_message* oldest = waiting.at(0)) {
      const int value = *oldest->get_if<int>();
      if (value >= 0) script_.calls.push_back(std::to_string(value));
      value >= 0 ? waiting.pop() : waiting.drop(error(errc::malformed, "send a negative number"));
    }
  }

  void send_fin() noexcept override { script_.calls.emplace_back("fin"); }
  void close(bool with_reset) noexcept override {
    script_.calls.emplace_back(with_reset ? "reset" : "closed");
  }

 private:
  void fail_if_asked(const std::string& call) const {
    if (script_.throws_in == call) throw std::runtime_error(call + " has failed");
  }

  script& script_;
};

class own_drivers : public ::testing::Test {
 protected:
  channel adopt(const pipeline_builder& build = echo_bytes) {
    return loop.run_until(
        client_bootstrap(loop).pipeline(build).adopt(std::make_unique<scripted_driver>(far)));
  }
  void settle() {
    while (loop.run_once()) {
    }
  }

  const log_capture quiet{log_level::off};
  script far;
  manual_loop loop;
};

TEST_F(own_drivers, get_the_pipeline_and_the_half_close) {
  const channel own = adopt();
  EXPECT_EQ(own.remote_address(), address::in_process("far"));
  far.link->receive(bytes::copy_of("hello"));
  far.link->end_input();
  loop.run_until(own.closed());
  EXPECT_THAT(far.calls, ElementsAre("hello", "closed", "destroyed"));
}

TEST_F(own_drivers, get_bytes_and_messages_in_order_and_only_when_they_have_room) {
  const channel own = adopt();
  far.room = 1;
  own.write("ab");
  own.write(1);
  own.write("c");
  own.write("d");
  own.write(2);
  own.shutdown_output();
  settle();
  EXPECT_THAT(far.calls, ElementsAre("a"));
  far.room = 100;
  far.link->resume_sending();
  settle();
  EXPECT_THAT(far.calls, ElementsAre("a", "b", "1", "cd", "2", "fin"));
  own.abort();
}

TEST_F(own_drivers, can_refuse_one_message_and_its_writer_learns_of_it) {
  const channel own = adopt();
  const tracked_write before = own.write_tracked(1);
  const tracked_write refused = own.write_tracked(-1);
  const tracked_write after = own.write_tracked(2);
  loop.run_until(after.done());
  EXPECT_TRUE(before.done().wait());
  EXPECT_EQ(error_of(refused.done()), errc::malformed);
  own.write(-2);
  EXPECT_THROW(loop.run_until(own.closed()), error);
  EXPECT_THAT(far.calls, ElementsAre("1", "2", "reset", "destroyed"));
}

TEST_F(own_drivers, end_their_channel_with_what_they_throw) {
  far.throws_in = "start";
  EXPECT_THAT(thrown_by([&] { adopt(); }).message(), HasSubstr("start a channel: start has failed"));
  far.throws_in = "send";
  const channel own = adopt();
  own.write("x");
  settle();
  EXPECT_THAT(error_of(own.closed()).message(), HasSubstr("send has failed"));
}

TEST_F(own_drivers, have_their_input_kept_during_a_pause_and_their_failure_behind_it) {
  std::vector<int> got;
  const channel own =
      adopt([&](pipeline& p) { p.add([&](context& /*ctx*/, int value) { got.push_back(value); }); });
  read_pause pause = own.pause_reading();
  far.link->receive(1);
  far.link->fail(error(std::errc::io_error, "read the cable"));
  settle();
  EXPECT_TRUE(got.empty() && own.is_open());
  pause.release();
  settle();
  EXPECT_THAT(got, ElementsAre(1));
  EXPECT_EQ(error_of(own.closed()), std::errc::io_error);
}

TEST_F(own_drivers, can_be_listeners) {
  script listening;
  const server running = loop.run_until(
      server_bootstrap(loop).pipeline(echo_bytes).adopt(std::make_unique<scripted_driver>(listening)));
  listening.link->receive(incoming{.driver = std::make_unique<scripted_driver>(far)});
  far.link->receive(bytes::copy_of("hello"));
  far.link->end_input();
  loop.run_until(running.close());
  settle();
  EXPECT_THAT(far.calls, ElementsAre("hello", "closed", "destroyed"));
  EXPECT_THAT(listening.calls, ElementsAre("closed", "destroyed"));
}

TEST_F(own_drivers, must_not_be_null) {
  EXPECT_EQ(error_of(client_bootstrap(loop).adopt(std::unique_ptr<channel_driver>())),
            std::errc::invalid_argument);
  EXPECT_EQ(error_of(server_bootstrap(loop).pipeline(echo_bytes).adopt(std::unique_ptr<channel_driver>())),
            std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::drivers_test
