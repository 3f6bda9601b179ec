#include "bootstrap/binding.hpp"

#include <algorithm>
#include <memory>

#include "channel/driven_channel.hpp"

namespace sluice::detail {
namespace {

/// A bind under way. It visits each listener's loop in turn, so it is never on two at once.
struct binding {
  static void open_next(const std::shared_ptr<binding>& self) {
    if (self->opened.size() == self->plan.size()) return self->finish();
    const auto step = [self] {
      try {
        self->open_one();
      } catch (...) {
        return self->fail(error::from_current_exception("bind"));
      }
      open_next(self);
    };
    if (!self->plan[self->opened.size()].loop->post(step)) self->fail(error(errc::stopped, "bind"));
  }

  void open_one() {
    channel_core& made = plan[opened.size()].make(*loop_core::running());
    opened.emplace_back(made);
    if (const result<void> built = made.open(build); !built) throw built.error();
  }

  void finish() {
    const server running(opened);
    // The accepting group may go on, but has nowhere to send connections.
    if (workers_stopping) {
      subscription stops =
          workers_stopping->subscribe([running](const result<void>& /*begun*/) { (void)running.close(); });
      opened.front().closed().on_complete([stops = std::move(stops)](const result<void>& /*outcome*/) {});
    }
    if (!done.set_value(running)) (void)running.close();
  }

  /// Reports only when the port is free, so that the caller can try again at once.
  void fail(const error& failure) {
    for (planned_channel& each : plan) each.make = nullptr;
    if (opened.empty()) return (void)done.set_error(failure);
    const auto pending = std::make_shared<promise<server>>(std::move(done));
    server(opened).close().on_complete(
        [pending, failure](const result<void>& /*closed*/) { pending->set_error(failure); });
  }

  std::vector<planned_channel> plan;
  pipeline_builder build;
  std::optional<future<void>> workers_stopping;
  promise<server> done;
  std::vector<channel> opened = {};
};

}  // namespace

planned_channel planned_channel::of(loop_core& loop, std::unique_ptr<channel_driver> driver,
                                    const channel_options& options, channel_role role) {
  return {.loop = counted(loop),
          .make = [driver = std::move(driver), options, role](loop_core& on) mutable -> channel_core& {
            return driven_channel::make(on, options, role, std::move(driver));
          }};
}

void log_soon_if_unseen(future_core& failed, scheduler& loops) {
  static constexpr auto time_to_look = std::chrono::seconds(1);
  failed.logs_unseen_error_as = "a bind";
  loop_core& loop = loop_core::of(loops.next());
  loop.post([&loop, failed = counted(failed)] {
    if (failed->was_seen() || !loop.takes_work()) return;
    loop.schedule(time_to_look, [failed] { failed->log_if_unseen(*failed->failure()); });
  });
}

future<server> open_server(std::vector<planned_channel> plan, pipeline_builder build,
                           std::optional<future<void>> workers_stopping) {
  // The caller's loop, if it is one of these, must not wait for the future.
  const auto callers = std::ranges::find_if(plan, [](const auto& each) { return each.loop->is_current(); });
  executor* const home = (callers != plan.end() ? *callers : plan.front()).loop.get();
  const auto under_way = std::make_shared<binding>(std::move(plan), std::move(build),
                                                   std::move(workers_stopping), promise<server>(home));
  future<server> outcome = under_way->done.get_future();
  binding::open_next(under_way);
  return outcome;
}

}  // namespace sluice::detail
