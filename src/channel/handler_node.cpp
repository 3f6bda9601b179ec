#include <sluice/channel/handler_node.hpp>

#include <tuple>

namespace sluice::detail {
namespace {

/// A handler behind a pointer. Its routes come from the object, since its type may be unknown where it is
/// added.
struct pointer_node final : context {
  pointer_node(std::string_view name, std::shared_ptr<sluice::handler> shared)
      : context(kind, name),
        held(std::move(shared)),
        parts(part<inbound>(), part<outbound>(), part<sideways>()),
        kind{.reads = routes<inbound>(),
             .writes = routes<outbound>(),
             .events = routes<sideways>(),
             .frame_in_place = nullptr,
             .gathering = nullptr,
             .handler_in = [](context& ctx) -> sluice::handler& {
               return *static_cast<pointer_node&>(ctx).held;
             },
             .destroy = [](context& ctx) { static_cast<pointer_node&>(ctx).~pointer_node(); },
             .node_size = sizeof(pointer_node),
             .ignored_hooks = 0,
             .may_hold_writes = routes<outbound>()->type != nullptr} {}

  template <class Way>
  route_source<Way>* part() const {
    return dynamic_cast<route_source<Way>*>(held.get());
  }

  template <class Way>
  const route* routes() const {
    const route_source<Way>* source = std::get<route_source<Way>*>(parts);
    return source != nullptr ? source->routes(Way()) : &no_routes;
  }

  std::shared_ptr<sluice::handler> held;
  std::tuple<route_source<inbound>*, route_source<outbound>*, route_source<sideways>*> parts;
  handler_kind kind;
};

}  // namespace

void node_deleter::operator()(context* node) const noexcept {
  const node_memory from = node->is_pooled_ ? node_memory::pool : node_memory::heap;
  node->kind_->destroy(*node);
  free_node(node, from);
}

node_pointer new_pointer_node(std::string_view name, node_memory from, std::shared_ptr<handler> shared) {
  if (!shared) throw error(std::errc::invalid_argument, "add a handler", "the pointer is null");
  return new_node<pointer_node>(name, from, std::move(shared));
}

template <class Way>
route_source<Way>& pointed_part(context& ctx) noexcept {
  return *std::get<route_source<Way>*>(static_cast<pointer_node&>(ctx).parts);
}

template route_source<inbound>& pointed_part(context&) noexcept;
template route_source<outbound>& pointed_part(context&) noexcept;
template route_source<sideways>& pointed_part(context&) noexcept;

}  // namespace sluice::detail
