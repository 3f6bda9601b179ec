// Channels for the streams of a connection, and what their drivers can do.

#include <gmock/gmock.h>

#include <set>

#include <sluice/channel/channel_driver.hpp>
#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::children_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::IsEmpty;

struct urgent {
  std::string text;
};

struct wrapped {
  std::string text;
};

/// What the test and the driver share.
struct controls {
  driver_link link;
  journal calls;
  bool has_room = true;
  bool closes_later = false;
  bool is_busy = false;
};

/// Writes what it is given to the connection.
class stream_driver final : public channel_driver {
 public:
  explicit stream_driver(controls& shared) : shared_(&shared) {}
  ~stream_driver() override { shared_->calls.emplace_back("destroyed"); }

  driver_traits traits() const override { return {.closes_later = shared_->closes_later}; }
  void start(driver_link link) override { shared_->link = std::move(link); }
  void set_receiving(bool on) noexcept override { shared_->calls.emplace_back(on ? "on" : "off"); }
  void close(bool with_reset) noexcept override {
    shared_->calls.emplace_back(with_reset ? "reset" : "close");
  }
  bool is_busy() const noexcept override { return shared_->is_busy; }

  std::size_t send(const chain& data) override {
    if (!shared_->has_room) return 0;
    shared_->link.channel().parent().write(data.share());
    return data.size();
  }

  bool intercept(const any_message& message) override {
    if (const auto* const now = message.get_if<urgent>()) {
      if (now->text.empty()) throw error(errc::malformed, "write");
      shared_->link.channel().parent().write(now->text);
    } else if (const auto* const inner = message.get_if<wrapped>()) {
      shared_->link.write(inner->text);
    } else {
      return false;
    }
    return true;
  }

 private:
  controls* shared_;
};

channel open_on(pipeline& parent, controls& shared, const pipeline_builder& build) {
  open_child(*parent.find_context(), std::make_unique<stream_driver>(shared), build);
  return shared.link.channel();
}

class a_child_channel : public ::testing::Test {
 protected:
  ~a_child_channel() override {
    if (own.link.channel()) own.link.channel().abort();
    parent.run();
  }

  channel open() {
    return open_on(parent.pipeline(), own,
                   [this](pipeline& p) { p.add("h", probe(calls)).add(collector(seen)); });
  }

  log_capture log;
  controls own;
  journal calls;
  journal seen;
  journal parents_calls;
  embedded_channel parent{[this](pipeline& p) { p.add("parent", probe(parents_calls)); },
                          {.high_water_mark = 1000, .low_water_mark = 500}};
};

TEST_F(a_child_channel, is_active_on_return_and_reads_by_itself) {
  const channel child = open();
  EXPECT_THAT(calls, ElementsAre("h added", "h active"));
  EXPECT_EQ(child.parent(), parent.channel());
  EXPECT_FALSE(parent.channel().parent());
  EXPECT_EQ(&child.loop(), &parent.channel().loop());
  read_pause pause = child.pause_reading();
  own.link.receive(bytes::copy_of("a"));
  own.link.end_input();
  EXPECT_THAT(seen, IsEmpty());
  EXPECT_THAT(own.calls, ElementsAre("on", "off"));
  pause.release();
  parent.run();
  EXPECT_THAT(seen, ElementsAre("a", "FIN"));
  EXPECT_EQ(child.state(), channel_state::closed);
  EXPECT_EQ(own.calls.back(), "destroyed");
  EXPECT_TRUE(parent.channel().is_open());
}

TEST_F(a_child_channel, has_an_id_that_no_other_channel_has) {
  std::set<std::uint64_t> ids{parent.channel().id()};
  for (int count = 0; count < 1100; ++count) {
    const channel child = open_on(parent.pipeline(), own, {});
    ASSERT_TRUE(ids.insert(child.id()).second);
    child.abort();
    if (count % 100 == 0) {
      ASSERT_TRUE(ids.insert(embedded_channel(no_handlers).channel().id()).second);
    }
  }
}

TEST_F(a_child_channel, finds_its_parents_attributes_and_keeps_its_own) {
  static const attribute<int> number;
  const channel child = open();
  parent.channel().set(number, 1);
  EXPECT_EQ(child.get(number), 1);
  child.set(number, 2);
  EXPECT_EQ(child.get(number), 2);
  EXPECT_EQ(parent.channel().get(number), 1);
}

TEST_F(a_child_channel, has_the_addresses_that_its_parent_is_given_once) {
  const address local = address::parse("10.0.0.1:80").value();
  const address remote = address::parse("10.0.0.2:5000").value();
  const channel child = open();
  parent.channel().set_addresses(local, remote);
  EXPECT_EQ(thrown_by([&] { parent.channel().set_addresses({}, {}); }), std::errc::invalid_argument);
  for (const channel& each : {parent.channel(), child}) {
    EXPECT_EQ(each.local_address(), local);
    EXPECT_EQ(each.remote_address(), remote);
    EXPECT_THAT(each.to_string(), ::testing::HasSubstr("10.0.0.1:80 - 10.0.0.2:5000"));
  }
}

TEST_F(a_child_channel, has_its_parents_water_marks_and_a_queue_of_its_own) {
  const channel child = open();
  own.has_room = false;
  child.write(std::string(1001, 'x'));
  EXPECT_EQ(parent.sent(), "");
  EXPECT_EQ(own.link.unsent(), 1001U);
  EXPECT_FALSE(child.is_writable());
  EXPECT_EQ(own.calls.back(), "off");
  EXPECT_TRUE(parent.channel().is_writable());
  own.has_room = true;
  own.link.resume_sending();
  EXPECT_EQ(parent.sent().size(), 1001U);
  EXPECT_TRUE(child.is_writable());
}

TEST_F(a_child_channel, lets_its_driver_take_a_write_ahead_of_the_queue_or_put_a_part_of_it_there) {
  const channel child = open();
  child.write("a");
  child.write(wrapped{"b"});
  child.write(urgent{"!"});
  child.write(
      source([rest = bytes::copy_of("c")](std::size_t /*most*/) mutable { return std::exchange(rest, {}); }));
  child.write(wrapped{"d"});
  EXPECT_EQ(parent.sent(), "!abcd");
  EXPECT_THAT(only(calls, "write"), ElementsAre("h write a", "h write c"));
}

TEST_F(a_child_channel, fails_a_write_for_which_its_driver_throws) {
  const tracked_write written = open().write_tracked(urgent{""});
  parent.run();
  EXPECT_EQ(code_of(written.done()), errc::malformed);
}

TEST_F(a_child_channel, that_its_driver_aborts_drops_what_waits_and_tells_the_handlers_why) {
  const channel child = open();
  const read_pause pause = child.pause_reading();
  own.link.receive(bytes::copy_of("unread"));
  child.write("unsent");
  EXPECT_TRUE(own.link.outcome());
  const error cause(errc::truncated, "test");
  own.link.abort(cause);
  EXPECT_EQ(own.link.outcome().error(), errc::truncated);
  EXPECT_EQ(parent.sent(), "");
  EXPECT_THAT(seen, ElementsAre("error: " + cause.message()));
  EXPECT_THAT(own.calls, ElementsAre("on", "off", "reset", "destroyed"));
}

TEST_F(a_child_channel, is_closed_only_when_a_driver_that_closes_later_says_so) {
  own.closes_later = true;
  const channel child = open();
  own.link.end_input();
  parent.advance(1h);
  EXPECT_EQ(own.calls.back(), "close");
  EXPECT_EQ(child.state(), channel_state::closing);
  own.link.finish_close(std::unexpected(error(errc::truncated, "close")));
  parent.run();
  EXPECT_EQ(code_of(child.closed()), errc::truncated);
  EXPECT_EQ(own.calls.back(), "destroyed");
}

TEST_F(a_child_channel, fails_alone_if_its_builder_throws_and_needs_a_driver) {
  const channel child =
      open_on(parent.pipeline(), own, [](pipeline& /*handlers*/) { throw error(errc::malformed, "build"); });
  parent.run();
  EXPECT_EQ(code_of(child.closed()), errc::malformed);
  EXPECT_TRUE(parent.channel().is_open());
  EXPECT_EQ(thrown_by([&] { open_child(*parent.pipeline().find_context(), nullptr, {}); }),
            std::errc::invalid_argument);
}

TEST(a_busy_child_channel, outlasts_a_shutdown_until_its_input_ends_or_it_is_idle_after_some_work) {
  testing::simulate({.seeds = 2, .faults = testing::faults::none()}, [](testing::simulation& sim) {
    controls own{.link = {}, .calls = {}, .is_busy = true};
    loop_group loops(1);
    const auto with_child = [&](pipeline& p) {
      open_on(p.add([](context& /*ctx*/, bytes /*input*/) {}), own, {});
    };
    server_bootstrap(loops).pipeline(with_child).bind("10.0.0.1:80").get();
    client_bootstrap(loops).pipeline(no_handlers).connect("10.0.0.1:80").get();
    sim.run_until([&] { return !own.calls.empty(); });
    const channel child = own.link.channel();
    const future<void> down = loops.shutdown(30min);
    sim.sleep_for(1min);
    sim.check(child.is_open(), "it is left open");
    child.loop().execute([&] {
      own.is_busy = false;
      sim.seed() % 2 == 0 ? own.link.end_input() : child.begin_work().release();
    });
    down.get();
    sim.check(sim.elapsed() < 2min && child.closed().wait().has_value(), "it closes cleanly");
  });
}

}  // namespace
}  // namespace sluice::test::children_test
