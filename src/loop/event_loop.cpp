#include <sluice/loop/event_loop.hpp>

#include "loop/loop_core.hpp"

namespace sluice {

using detail::loop_core;

std::string_view to_string(poller_kind kind) noexcept {
  if (kind == poller_kind::automatic) return "auto";
  return kind == poller_kind::epoll ? "epoll" : "io_uring";
}

event_loop* event_loop::current() noexcept {
  loop_core* const running = loop_core::running();
  return running != nullptr && !running->parts().is_worker ? running : nullptr;
}
loop_group* event_loop::parent() const noexcept { return loop_core::of(*this).parts().parent; }
poller_kind event_loop::poller() const noexcept { return loop_core::of(*this).kind_of_poller(); }

descriptor_watch event_loop::watch(int descriptor, readiness interest,
                                   std::move_only_function<void(readiness)> on_ready) {
  loop_core& loop = loop_core::of(*this);
  if (!loop.parts().watches) throw error(std::errc::not_supported, "watch on " + name(), "it has no poller");
  loop.ensure_started();
  return {loop, loop.parts().watches->add(descriptor, interest, std::move(on_ready))};
}

descriptor_watch& descriptor_watch::operator=(descriptor_watch&& other) noexcept {
  descriptor_watch replaced(std::move(other));
  std::swap(loop_, replaced.loop_);
  std::swap(key_, replaced.key_);
  return *this;
}

void descriptor_watch::change(readiness interest) {
  if (loop_) loop_->parts().watches->change(key_, interest);
}

void descriptor_watch::cancel() noexcept {
  if (const auto loop = std::exchange(loop_, {})) loop->parts().watches->remove(key_);
}

}  // namespace sluice
