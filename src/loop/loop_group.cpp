#include <sluice/loop/loop_group.hpp>

#include <sluice/base/log.hpp>

#include "base/guarded.hpp"
#include "loop/group_core.hpp"
#include "loop/watch_set.hpp"

namespace sluice {
namespace {

std::shared_ptr<detail::group_core> make_loops(loop_group* parent, loop_options options, bool has_threads) {
  options = detail::group_core::resolved(std::move(options), "sluice");
  const auto make = [&](poller_kind kind) {
    return std::make_shared<detail::group_core>(options, [&](detail::loop_parts& parts) {
      parts.parent = parent;
      parts.has_thread = has_threads;
      if (detail::simulator::current() != nullptr) return;
      auto watches = std::make_unique<detail::watch_set>();
      parts.waiter = kind == poller_kind::epoll ? detail::make_epoll_poller(*watches)
                                                : detail::make_uring_poller(*watches, options.io_uring);
      parts.watches = std::move(watches);
    });
  };
  try {
    return make(options.poller);
  } catch (const error& refused) {
    if (options.poller != poller_kind::automatic) throw;
    log(log_level::debug, "using epoll, after: " + refused.message());
    return make(poller_kind::epoll);
  }
}

loop_options for_this_thread(loop_options options) {
  if (const executor* other = executor::current()) {
    throw error(std::errc::not_supported, "make a manual loop on " + other->name(), "the thread has a loop");
  }
  options.threads = 1;
  if (options.poller == poller_kind::automatic) options.poller = poller_kind::epoll;
  return options;
}

bool has_unused_server(const detail::group_core& loops) {
  std::uint64_t servers = 0;
  std::uint64_t traffic = 0;
  for (std::size_t index = 0; index < loops.size(); ++index) {
    const detail::loop_counters& counted = loops.at(index).counters();
    servers += counted.open_servers.get();
    traffic += counted.incoming_connections.get() + counted.received_bytes.get();
  }
  return servers != 0 && traffic == 0;
}

}  // namespace

loop_group::loop_group(loop_options options, bool has_threads)
    : executor_group(make_loops(this, std::move(options), has_threads)) {}

loop_group::~loop_group() {
  if (!shutting_down().is_done() && std::uncaught_exceptions() == 0 && has_unused_server(core())) {
    log(log_level::warning, "the group " + core().options().name +
                                " was destroyed before its server had a client; to keep serving, call"
                                " run_until_signal() before main returns");
  }
  core().join();  // The loops may use this object until they have ended.
}

event_loop& loop_group::next() { return core().next(); }
event_loop& loop_group::operator[](std::size_t index) const { return core().at(index); }
poller_kind loop_group::poller() const noexcept { return core().at(0).poller(); }

manual_loop::manual_loop(loop_options options) : loop_group(for_this_thread(std::move(options)), false) {
  detail::loop_core& loop = core().at(0);
  loop.enter();
  if (const auto& set_up = loop.options().on_thread_start)
    detail::run_guarded("on_thread_start", [&] { set_up(loop); });
}

bool manual_loop::run_once(duration longest_wait) { return core().drive(longest_wait); }
duration manual_loop::prepare_to_wait() {
  return core().at(0).prepare_to_wait(duration::max(), next().now());
}

int manual_loop::descriptor_number() const {
  const detail::loop_core& loop = core().at(0);
  if (loop.has_ended()) throw error(errc::stopped, "get a loop's descriptor");
  if (loop.io()->number() < 0)
    throw error(std::errc::not_supported, "get a loop's descriptor", "it needs epoll");
  return loop.io()->number();
}

}  // namespace sluice
