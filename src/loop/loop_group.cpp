#include <sluice/loop/loop_group.hpp>

#include <poll.h>

#include <array>

#include <sluice/base/log.hpp>
#include <sluice/loop/signal_trap.hpp>

#include "loop/group_core.hpp"
#include "loop/wake_event.hpp"

namespace sluice {
namespace {

std::unique_ptr<detail::group_core> make_loops(loop_group& parent, const loop_options& options,
                                               transport kind) {
  return std::make_unique<detail::group_core>(options, [&](detail::loop_parts& parts) {
    parts.parent = &parent;
    parts.watches = std::make_unique<detail::watch_set>();
    parts.waiter = kind == transport::epoll ? detail::make_epoll_poller(*parts.watches)
                                            : detail::make_uring_poller(*parts.watches, options.io_uring);
  });
}

}  // namespace

loop_group::loop_group(loop_options options) {
  options = detail::group_core::resolved(std::move(options));
  try {
    core_ = make_loops(*this, options, options.transport);
  } catch (const error& refused) {
    if (options.transport != transport::automatic) throw;
    log(log_level::debug, "using epoll, after: " + refused.message());
    core_ = make_loops(*this, options, transport::epoll);
  }
}

// The loops may use this object until they have ended.
loop_group::~loop_group() { core_->join(); }

event_loop& loop_group::next() { return core_->next(); }
std::size_t loop_group::size() const noexcept { return core_->size(); }
event_loop& loop_group::operator[](std::size_t index) const { return core_->at(index); }
transport loop_group::transport() const noexcept { return core_->at(0).transport(); }

future<void> loop_group::shutdown() { return shutdown(core_->options().shutdown_timeout); }

future<void> loop_group::shutdown(duration timeout) {
  future<void> done = terminated();
  core_->shutdown(timeout);
  return done;
}

future<void> loop_group::shutting_down() const { return core_->shutting_down(); }
future<void> loop_group::terminated() const { return core_->terminated(); }

void loop_group::run_until_signal() {
  if (const executor* loop = executor::current()) {
    throw error(errc::would_deadlock, "run_until_signal on " + loop->name(), "it would block that loop");
  }
  const signal_trap trap;
  // The event is shared, because the listener stays with the group if a signal comes first.
  const auto begun = std::make_shared<detail::wake_event>();
  shutting_down().on_complete([begun](const result<void>&) { begun->signal(); });
  std::array<pollfd, 2> either{{{.fd = trap.descriptor(), .events = POLLIN, .revents = 0},
                                {.fd = begun->number(), .events = POLLIN, .revents = 0}}};
  detail::value_or_throw(detail::system_call(poll, either.data(), either.size(), -1), "wait for a signal");
  core_->join();
}

}  // namespace sluice
