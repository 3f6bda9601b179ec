#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <stdexcept>

#include "loop/always_ready.hpp"
#include "loop/thread_probe.hpp"
#include "support/both_pollers.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::watch_test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct pipe_ends {
  pipe_ends() {
    std::array<int, 2> numbers{};
    EXPECT_EQ(pipe2(numbers.data(), O_CLOEXEC | O_NONBLOCK), 0);
    reader = descriptor(numbers[0]);
    writer = descriptor(numbers[1]);
  }
  void send() const { EXPECT_EQ(write(writer.get(), "x", 1), 1); }
  bool receive() const { return read(reader.get(), std::array<char, 1>().data(), 1) == 1; }

  descriptor reader;
  descriptor writer;
};

class watches : public both_pollers {
 protected:
  void SetUp() override {
    both_pollers::SetUp();
    if (!IsSkipped()) loops.emplace(on_poller());
  }

  event_loop& loop() { return loops->next(); }

  descriptor_watch count_calls(const descriptor& watched, readiness interest = {.readable = true}) {
    return loop().watch(watched.get(), interest, [this](readiness) { ++calls; });
  }
  bool is_called(int times) const {
    return eventually([&] { return calls >= times; });
  }
  bool comes_to_rest() { return thread_probe(loop()).comes_to_rest(); }

  log_capture captured{log_level::warning};
  std::atomic<int> calls = 0;
  pipe_ends pipe;
  descriptor ready = always_ready();
  std::optional<loop_group> loops;
};
ON_BOTH_POLLERS(watches);

TEST_P(watches, are_called_on_the_loop_for_as_long_as_there_is_input) {
  const auto watch = loop().watch(pipe.reader.get(), {.readable = true, .writable = true}, [&](readiness is) {
    EXPECT_TRUE(loop().in_loop());
    EXPECT_TRUE(is.readable && !is.writable);
    EXPECT_TRUE(pipe.receive());
    ++calls;
  });
  for (int i = 0; i < 3; ++i) pipe.send();
  EXPECT_TRUE(is_called(3));
  EXPECT_TRUE(comes_to_rest());
}

TEST_P(watches, can_change_their_interest) {
  auto watch = count_calls(pipe.writer);
  ASSERT_TRUE(comes_to_rest());
  EXPECT_EQ(calls, 0);
  watch.change({.writable = true});
  EXPECT_TRUE(is_called(1));
}

TEST_P(watches, report_a_hang_up_only_while_they_ask_for_something) {
  auto watch = count_calls(pipe.reader, {});
  pipe.writer = {};
  ASSERT_TRUE(comes_to_rest());
  EXPECT_EQ(calls, 0);
  watch.change({.readable = true});
  EXPECT_TRUE(is_called(1));
  EXPECT_TRUE(captured.lines().empty());
}

TEST_P(watches, are_not_called_after_another_thread_has_dropped_them) {
  auto watch = count_calls(ready);
  ASSERT_TRUE(is_called(1));
  watch = {};
  calls = 0;
  ASSERT_TRUE(comes_to_rest());
  EXPECT_EQ(calls, 0);
}

TEST_P(watches, can_cancel_themselves_and_each_other_in_one_turn) {
  const std::array both{always_ready(), always_ready()};
  std::array<descriptor_watch, 2> pair;
  const auto cancel_both = [&](readiness) {
    pair = {};
    ++calls;
  };
  loop().execute([&] {
    for (const std::size_t i : {0U, 1U})
      pair[i] = loop().watch(both[i].get(), {.readable = true}, cancel_both);
  });
  ASSERT_TRUE(is_called(1));
  catch_up(loop());
  EXPECT_EQ(calls, 1);
}

TEST_P(watches, that_throw_are_logged_and_go_on) {
  const auto watch = loop().watch(ready.get(), {.readable = true}, [&](readiness) {
    if (++calls == 1) throw std::runtime_error("no luck");
  });
  ASSERT_TRUE(is_called(2));
  EXPECT_THAT(captured.lines(), ElementsAre(HasSubstr("threw: no luck")));
}

TEST_P(watches, refuse_a_descriptor_that_is_invalid_or_watched_already) {
  EXPECT_EQ(thrown_by([&] { count_calls(descriptor()); }), std::errc::bad_file_descriptor);
  const auto watch = count_calls(pipe.reader);
  EXPECT_EQ(thrown_by([&] { count_calls(pipe.reader); }), std::errc::file_exists);
  pipe.send();
  EXPECT_TRUE(is_called(1));
}

TEST_P(watches, are_refused_by_a_stopped_loop_and_may_outlive_it) {
  auto watch = count_calls(pipe.reader);
  loops->shutdown().get();
  EXPECT_EQ(thrown_by([&] { count_calls(ready); }), errc::stopped);
  loops.reset();
  watch.change({.writable = true});
}

class the_spin_guard : public watches {
 protected:
  /// Leaves the kernel with a ready registration that no descriptor number reaches.
  descriptor_watch close_while_a_duplicate_is_open() {
    const held_loop held(loop());
    descriptor duplicate(dup(ready.get()));
    return count_calls(duplicate);
  }

  /// The probe opens files, and must not reuse the closed number while the loop still tries it.
  bool rests_after_rebuild(std::size_t number) {
    if (!eventually([&] { return captured.lines().size() >= number; })) return false;
    catch_up(loop());
    return comes_to_rest();
  }
};
ON_BOTH_POLLERS(the_spin_guard);

TEST_P(the_spin_guard, logs_512_empty_wake_ups_rebuilds_the_poller_and_keeps_the_sound_watches) {
  const auto sound = count_calls(pipe.reader);
  const auto stale = close_while_a_duplicate_is_open();
  ASSERT_TRUE(rests_after_rebuild(1));
  EXPECT_THAT(captured.lines(), ElementsAre(HasSubstr("woke 512 times in a row for nothing")));
  EXPECT_EQ(calls, 0);
  pipe.send();
  EXPECT_TRUE(is_called(1));
}

TEST_P(the_spin_guard, has_a_settable_limit_and_works_each_time) {
  loops.emplace(on_poller({.max_idle_wakeups = 20}));
  for (std::size_t i = 1; i <= 2; ++i) {
    close_while_a_duplicate_is_open().cancel();
    ASSERT_TRUE(rests_after_rebuild(i));
  }
  EXPECT_THAT(captured.lines(), Contains(HasSubstr("woke 20 times")).Times(2));
}

TEST_P(the_spin_guard, leaves_a_busy_watch_alone) {
  const auto watch = count_calls(ready);
  ASSERT_TRUE(is_called(2000));
  EXPECT_TRUE(captured.lines().empty());
}

}  // namespace
}  // namespace sluice::test::watch_test
