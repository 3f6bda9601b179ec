#include <sluice/channel/detail/handler_node.hpp>

#include <mutex>
#include <set>
#include <tuple>

#include <sluice/base/detail/type_name.hpp>

namespace sluice::detail {
namespace {

/// Keeps a `per_channel` handler out of other pipelines. One with a single owner needs no claim, and no lock.
class handler_claim {
 public:
  explicit handler_claim(const std::shared_ptr<handler>& shared) {
    if (shared.use_count() == 1 || dynamic_cast<per_channel*>(shared.get()) == nullptr) return;
    const std::scoped_lock lock(all().mutex);
    if (!all().claimed.insert(shared.get()).second) {
      const handler& refused = *shared;
      throw error(std::errc::invalid_argument, "add " + name_of(typeid(refused)),
                  "it keeps the state of a channel, so each channel needs its own");
    }
    claimed_ = shared.get();
  }
  handler_claim(const handler_claim&) = delete;
  handler_claim& operator=(const handler_claim&) = delete;
  ~handler_claim() { give_up(); }

  void give_up() noexcept {
    if (claimed_ == nullptr) return;
    const std::scoped_lock lock(all().mutex);
    all().claimed.erase(std::exchange(claimed_, nullptr));
  }

 private:
  struct claims {
    std::mutex mutex;
    std::set<const handler*> claimed;
  };

  static claims& all() {
    static auto& of_process = *new claims;  // A group with static storage may outlast it otherwise.
    return of_process;
  }

  const handler* claimed_ = nullptr;
};

/// A handler behind a pointer. Its routes come from the object, since its type may be unknown where it is
/// added.
struct pointer_node final : context {
  pointer_node(std::string_view name, std::shared_ptr<sluice::handler> shared)
      : context(kind, name),
        held(std::move(shared)),
        claim(held),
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
             .after_removal = [](context& ctx) { static_cast<pointer_node&>(ctx).claim.give_up(); },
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
  handler_claim claim;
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
