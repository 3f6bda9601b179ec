#include <sluice/channel/pipeline.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice {

using detail::channel_core;
using detail::offload_link;

namespace {

/// Runs `ask` on the channel's loop, after the edits that this thread has made, and waits for the answer.
template <class Ask>
auto answer_of(channel_core& core, Ask ask) {
  if (core.loop().is_current()) return ask();
  if (const event_loop* other = event_loop::current()) {
    throw error(errc::would_deadlock, "look into a pipeline from " + other->name(),
                "that would block this loop");
  }
  promise<decltype(ask())> answer(&core.loop());
  const auto answered = answer.get_future();
  core.run_in_order(
      [&ask, answer = std::move(answer)](channel_core& /*core*/) mutable { answer.set_from(ask); });
  return answered.wait().value_or(decltype(ask())());  // A closed channel has no handlers.
}

}  // namespace

// The constness is the view's: finding a handler changes nothing, yet gives access to it.
channel_core& pipeline::core() const noexcept {
  return static_cast<channel_core&>(const_cast<pipeline&>(*this));
}

channel pipeline::channel() const noexcept { return sluice::channel(core()); }

pipeline& pipeline::edit(const position& where, bool removes, change apply) {
  const bool is_offloaded = where.context_ != nullptr && where.context_->is_offloaded_;
  offload_link* const link = is_offloaded ? &where.context_->link() : offload_link::running();
  const bool is_own = link != nullptr && &link->core() == &core() &&
                      (is_offloaded || (!where.name_.empty() && link->offloaded().name() == where.name_));
  if (is_own) {
    link->relay([apply = std::move(apply)](context& bridge) mutable {
      bridge.pipeline().apply_from_afar([&] { apply(bridge.core(), &bridge); });
    });
    if (removes) link->remove_handler();  // At once, so that what waits for it goes past it.
  } else if (core().loop().is_current()) {
    core().take_inbox(detail::inbox_reach::before_call);  // Earlier writes meet the handlers as they were.
    apply(core(), at(where));
  } else {
    require(where.context_ == nullptr, detail::wrong_thread_rule);
    core().run_in_order([this, name = std::string(where.name_), is_named = where.is_given_,
                         apply = std::move(apply)](channel_core& self) mutable {
      apply_from_afar([&] { apply(self, is_named ? at(name) : nullptr); });
    });
  }
  return *this;
}

/// The thread that asked is not there to catch an exception.
void pipeline::apply_from_afar(const std::function<void()>& apply) {
  try {
    if (core().state() != channel_state::closed) apply();
  } catch (...) {
    core().pass_error(nullptr, error::from_current_exception("edit the pipeline"));
  }
}

/// A stream's handlers come and go as often as messages, while a connection's may be idle for long.
detail::node_memory pipeline::memory() const noexcept {
  const bool is_short_lived = core().loop().is_current() && core().is_child();
  return is_short_lived ? detail::node_memory::pool : detail::node_memory::heap;
}

void pipeline::put(place where, context* at, detail::node_pointer node) {
  channel_core& self = core();
  if (self.state() == channel_state::closed) throw error(errc::closed, "add a handler");
  const context* namesake = node->name().empty() ? nullptr : find_context(node->name());
  if (namesake != nullptr && (where != place::instead || namesake != at)) {
    throw error(std::errc::invalid_argument, "add handler '" + std::string(node->name()) + "'",
                "the pipeline has one of that name");
  }
  context* previous = at;
  if (where == place::last) previous = self.handlers().last();
  if (where == place::before) previous = at->previous_;
  self.add_handler(previous, std::move(node), where == place::instead ? at : nullptr);
}

pipeline& pipeline::insert(place where, const position& anchor, detail::node_pointer node) {
  if (!anchor.is_given_ && core().loop().is_current()) [[likely]] {
    core().take_inbox(detail::inbox_reach::before_call);
    put(where, nullptr, std::move(node));
  } else {
    edit(anchor, where == place::instead,
         [where, node = std::move(node)](channel_core& self, context* at) mutable {
           self.put(where, at, std::move(node));
         });
  }
  // The new handler may begin a handshake, which the input that waits at the worker must not outlive.
  offload_link* const running = offload_link::running();
  if (running != nullptr && &running->core() == &core()) {
    running->await_verdict();
  } else if (!core().loop().is_current()) {
    ++core().extras().inserts_from_afar;  // This may be a worker too, in a task or a coroutine.
  }
  return *this;
}

pipeline& pipeline::remove(position old) {
  return edit(old, true, [](channel_core& self, context* at) { self.remove_handler(*at); });
}

pipeline& pipeline::remove_from(position first) {
  return edit(first, true, [](channel_core& self, context* at) {
    for (context* each = self.handlers().last(); each != at; each = each->previous_)
      self.remove_handler(*each);
    self.remove_handler(*at);
  });
}

pipeline& pipeline::resume_input(position suspended) {
  return edit(suspended, false, [](channel_core& /*self*/, context* at) { at->resume_input(); });
}

context* pipeline::at(const position& where) const {
  if (!where.is_given_) return nullptr;
  if (where.context_ != nullptr) {
    if (where.context_->gate_ == &core()) return where.context_;
    throw error(errc::no_such_handler, "use a context", "it belongs to another pipeline");
  }
  if (context* found = where.name_.empty() ? nullptr : find_context(where.name_)) return found;
  throw error(errc::no_such_handler, "find handler '" + std::string(where.name_) + "'",
              "the pipeline is " + core().describe_pipeline());
}

pipeline::found_handler pipeline::search(std::string_view name, bool (*matches)(handler*)) const {
  return answer_of(core(), [&]() -> found_handler {
    for (context* each = core().shown_after(nullptr); each != nullptr; each = core().shown_after(each)) {
      if (!name.empty() && each->name() != name) continue;
      if (matches(&each->handler())) return {.ctx = each, .held = &each->handler()};
    }
    return {};
  });
}

std::vector<std::string> pipeline::names() const {
  return answer_of(core(), [this] {
    std::vector<std::string> all;
    for (context* each = core().shown_after(nullptr); each != nullptr; each = core().shown_after(each))
      all.push_back(channel_core::label_of(*each));
    return all;
  });
}

std::string pipeline::to_string() const {
  const std::string text = answer_of(core(), [this] { return core().describe_pipeline(); });
  return text.empty() ? "[]" : text;
}

}  // namespace sluice
