#pragma once

// Internal: a context, its handler and its name, in one allocation.

#include <concepts>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/channel/detail/handler_traits.hpp>
#include <sluice/channel/handler.hpp>
#include <sluice/channel/offload.hpp>

namespace sluice::detail {

/// The pool is faster, and the heap's pieces are smaller.
enum class node_memory : std::uint8_t { heap, pool };

inline void free_node(void* memory, node_memory from) noexcept {
  from == node_memory::pool ? free_pooled(memory) : operator delete(memory);
}

struct node_deleter {
  static void note_memory(context& node, node_memory from) noexcept {
    node.is_pooled_ = from == node_memory::pool;
  }
  void operator()(context* node) const noexcept;
};
using node_pointer = std::unique_ptr<context, node_deleter>;

template <class Node, class... Arguments>
node_pointer new_node(std::string_view name, node_memory from, Arguments&&... arguments) {
  static_assert(alignof(Node) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__,
                "add an over-aligned handler by std::unique_ptr");
  const std::size_t size = sizeof(Node) + name.size();
  void* const memory = from == node_memory::pool ? allocate_pooled(size) : operator new(size);
  name.copy(static_cast<char*>(memory) + sizeof(Node), name.size());
  try {
    node_pointer node(new (memory) Node(name, std::forward<Arguments>(arguments)...));
    node_deleter::note_memory(*node, from);
    return node;
  } catch (...) {
    free_node(memory, from);
    throw;
  }
}

template <class Handler>
struct value_node final : context {
  template <class... Arguments>
  explicit value_node(std::string_view name, Arguments&&... arguments)
      : context(kind, name), held(std::forward<Arguments>(arguments)...) {}

  // A handler that derives from two readers has the base but no one list of types.
  static constexpr const route* reads() {
    if constexpr (std::is_base_of_v<route_source<inbound>, Handler>) {
      static_assert(
          requires { typename Handler::declared_reads; }, "derive from one reader<A, B>, not from two");
      return Handler::declared_reads::template by_node<value_node>.data();
    }
    return &no_routes;
  }
  static constexpr const route* writes() {
    if constexpr (std::is_base_of_v<route_source<outbound>, Handler>) {
      static_assert(
          requires { typename Handler::declared_writes; }, "derive from one writer<A, B>, not from two");
      return Handler::declared_writes::template by_node<value_node>.data();
    }
    return &no_routes;
  }
  static constexpr const route* events() {
    if constexpr (std::is_base_of_v<route_source<sideways>, Handler>) {
      static_assert(
          requires { typename Handler::declared_events; }, "derive from one observer<A, B>, not two");
      return Handler::declared_events::template by_node<value_node>.data();
    }
    return &no_routes;
  }

  static constexpr decltype(handler_kind::frame_in_place) framing() {
    if constexpr (frames_in_place<Handler>) {
      return [](context& ctx, std::string_view body, char* out) {
        return static_cast<value_node&>(ctx).held.frame_in_place(body, out);
      };
    }
    return nullptr;
  }

  static constexpr decltype(handler_kind::gathering) gathering() {
    if constexpr (gathers_in_place<Handler>) {
      return [](context& ctx) -> buffer* { return static_cast<value_node&>(ctx).held.gathering(); };
    }
    return nullptr;
  }

  /// A writer that holds writes back must learn of flushes, one way or the other.
  static constexpr bool may_hold_writes() {
    constexpr bool ignores_flush = (ignored_hooks<Handler> & bit_for(hook::flush)) != 0;
    constexpr bool takes_marks =
        requires(Handler& any, context& ctx, output_mark mark) { any.on_write(ctx, std::move(mark)); };
    return std::is_base_of_v<route_source<outbound>, Handler> && (!ignores_flush || takes_marks);
  }

  static const handler_kind kind;
  Handler held;
};

template <class Handler>
constinit const handler_kind value_node<Handler>::kind{
    .reads = reads(),
    .writes = writes(),
    .events = events(),
    .frame_in_place = framing(),
    .gathering = gathering(),
    .handler_in = [](context& ctx) -> sluice::handler& { return static_cast<value_node&>(ctx).held; },
    .destroy = [](context& ctx) { static_cast<value_node&>(ctx).~value_node(); },
    .after_removal = nullptr,
    .node_size = sizeof(value_node),
    .ignored_hooks = ignored_hooks<Handler>,
    .may_hold_writes = may_hold_writes()};

node_pointer new_pointer_node(std::string_view name, node_memory from, std::shared_ptr<handler> shared);

template <class Function, class Message>
class function_reader final : public reader<Message> {
 public:
  explicit function_reader(Function function) : function_(std::move(function)) {}

  void on_read(context& ctx, Message message) override {
    if constexpr (std::same_as<Message, any_message>) {
      function_(ctx, any_message(message.reference()));
    } else {
      function_(ctx, std::move(message));
    }
  }

 private:
  Function function_;
};

/// The message type of `void(context&, Message)`, for a function pointer or a lambda's call operator.
template <class Message>
Message parameter_of(void (*)(context&, Message));
template <class Lambda, class Message>
Message parameter_of(void (Lambda::*)(context&, Message));
template <class Lambda, class Message>
Message parameter_of(void (Lambda::*)(context&, Message) const);
template <class Lambda>
auto parameter_of(const Lambda&) -> decltype(parameter_of(&Lambda::operator()));

node_pointer new_bridge_node(std::string_view name, scheduler& where, node_pointer offloaded,
                             const offload_options& options);

template <class Given>
node_pointer make_node(std::string_view name, Given&& given, node_memory from = node_memory::heap) {
  using plain = std::decay_t<Given>;
  if constexpr (std::is_base_of_v<handler, plain>) {
    if constexpr (is_sound_handler<plain, Given>())
      return new_node<value_node<plain>>(name, from, std::forward<Given>(given));
  } else if constexpr (std::convertible_to<Given, std::shared_ptr<handler>>) {
    if constexpr (requires { typename plain::element_type; }) check_hooks<typename plain::element_type>();
    return new_pointer_node(name, from, std::forward<Given>(given));
  } else if constexpr (requires { std::type_identity<decltype(parameter_of(std::declval<plain>()))>(); }) {
    using parameter = decltype(parameter_of(std::declval<plain>()));
    using message = std::decay_t<parameter>;
    constexpr bool takes_it = !std::same_as<parameter, message&>;
    static_assert(takes_it, "a function takes its message as T, T&& or const T&");
    if constexpr (takes_it)
      return new_node<value_node<function_reader<plain, message>>>(name, from, std::forward<Given>(given));
  } else {
    static_assert(!std::same_as<Given, Given>,
                  "add a handler by value or by a smart pointer that is moved or shared, or add a function "
                  "void(sluice::context&, Message) that names its Message type");
  }
  std::unreachable();  // A `static_assert` has failed, and further errors would only hide it.
}

template <class Handler>
node_pointer make_node(std::string_view name, offloaded<Handler>&& given, node_memory /*from*/) {
  return new_bridge_node(name, *given.where, make_node(name, std::move(given.handler), node_memory::heap),
                         given.options);
}

}  // namespace sluice::detail
