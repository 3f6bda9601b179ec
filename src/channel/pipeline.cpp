#include <sluice/channel/pipeline.hpp>

#include <sluice/base/require.hpp>

#include "channel/channel_core.hpp"

namespace sluice {

using detail::channel_core;

channel_core& pipeline::core() const noexcept {
  // The constness is the view's: finding a handler changes nothing, yet gives access to it.
  auto& owner = static_cast<channel_core&>(const_cast<pipeline&>(*this));
  detail::require(owner.loop().is_current(),
                  "a pipeline is only for its channel's loop: use loop().execute()");
  return owner;
}

channel pipeline::channel() const noexcept { return sluice::channel(core()); }

pipeline& pipeline::insert(place where, context* anchor, detail::node_pointer node) {
  if (core().state() == channel_state::closed) throw error(errc::closed, "add a handler");
  const context* namesake = node->name().empty() ? nullptr : find_context(node->name());
  if (namesake != nullptr && (where != place::instead || namesake != anchor)) {
    throw error(std::errc::invalid_argument, "add handler '" + std::string(node->name()) + "'",
                "the pipeline has one of that name");
  }
  context* previous = anchor;
  if (where == place::last) previous = core().handlers().last();
  if (where == place::before) previous = anchor->previous_;
  core().add_handler(previous, std::move(node), where == place::instead ? anchor : nullptr);
  return *this;
}

pipeline& pipeline::remove(position old) {
  core().remove_handler(at(old));
  return *this;
}

context& pipeline::at(position where) const {
  if (where.context_ != nullptr) {
    if (where.context_->gate_ == &core()) return *where.context_;
    throw error(errc::no_such_handler, "use a context", "it belongs to another pipeline");
  }
  if (context* found = where.name_.empty() ? nullptr : find_context(where.name_)) return *found;
  throw error(errc::no_such_handler, "find handler '" + std::string(where.name_) + "'",
              core().describe_pipeline());
}

context* pipeline::find_context(std::string_view name, bool (*matches)(handler*)) const {
  const detail::handler_list& list = core().handlers();
  for (context* each = list.live_after(nullptr); each != nullptr; each = list.live_after(each)) {
    if ((name.empty() || each->name() == name) && matches(&each->handler())) return each;
  }
  return nullptr;
}

std::vector<std::string> pipeline::names() const {
  std::vector<std::string> all;
  const detail::handler_list& list = core().handlers();
  for (context* each = list.live_after(nullptr); each != nullptr; each = list.live_after(each)) {
    all.push_back(channel_core::label_of(*each));
  }
  return all;
}

}  // namespace sluice
