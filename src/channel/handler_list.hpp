#pragma once

#include <cstddef>

#include <sluice/channel/context.hpp>
#include <sluice/channel/detail/handler_node.hpp>

namespace sluice::detail {

/// The contexts of one pipeline, in order. Null stands for the head, which is before the first.
///
/// A removed context stays linked, and takes no message, until `sweep`. So a call that is under way always
/// has a next and a previous handler, and they are the current ones.
class handler_list {
 public:
  struct target {
    context* ctx = nullptr;
    const route* via = nullptr;
  };

  handler_list() = default;
  handler_list(const handler_list&) = delete;
  handler_list& operator=(const handler_list&) = delete;
  ~handler_list() = default;

  context* last() const noexcept { return last_; }
  context* after(const context* from) const noexcept { return from != nullptr ? from->next_ : first_; }

  /// The next one that is not removed.
  context* live_after(const context* from) const noexcept {
    context* next = after(from);
    while (next != nullptr && next->removed_) next = next->next_;
    return next;
  }

  /// The first of `start` and those before it that writes anything, removed or not.
  static context* next_writer(context* start) noexcept {
    while (start != nullptr && !start->is_writer()) start = start->previous_;
    return start;
  }

  /// The first of `start` and those after it that reads `type`.
  static target find_reader(context* start, const message_type* type) noexcept {
    return find<&context::next_, &handler_kind::reads>(start, type);
  }
  static target find_writer(context* start, const message_type* type) noexcept {
    return find<&context::previous_, &handler_kind::writes>(start, type);
  }
  static target find_observer(context* start, const message_type* type) noexcept {
    return find<&context::next_, &handler_kind::events>(start, type);
  }

  /// The route that names this very type, or null.
  static const route* declared(const route_table& table, const message_type* type) noexcept {
    const route* each = table.all;
    while (each->type != nullptr && each->type != type) ++each;
    return each->type != nullptr ? each : nullptr;
  }
  template <class Message>
  static const route* declared_write(const context& ctx) noexcept {
    return declared(ctx.kind_->writes, &message_type_of<Message>);
  }

  /// 0 for the head, 1 for the first context, and so on.
  static std::size_t rank(const context* ctx) noexcept;

  /// Links `node` behind `previous` and any removed contexts there, so that it gets what they still pass on.
  context& insert_after(context* previous, node_pointer node) noexcept;

  /// Links `node` right in front of `next`, or last if that is null.
  context& insert_before(context* next, node_pointer node) noexcept;

  /// The pipeline must have one.
  context& first_writer() const noexcept {
    context* each = first_;
    while (!each->is_writer()) each = each->next_;
    return *each;
  }

  /// The context whose own writes take the way of one that starts at `start`, or null if there is none.
  const context* writing_as_from(const context* start) const noexcept {
    if (start != last_) return after(start);
    return start != nullptr && !start->is_writer() ? start : nullptr;
  }

  /// Whether a flush or a close could matter to any.
  bool has_part_in_output() const noexcept {
    constexpr unsigned both = bit_for(hook::flush) | bit_for(hook::output_closing);
    const context* each = first_;
    while (each != nullptr && !each->is_writer() && (each->kind_->ignored_hooks & both) == both &&
           !each->is_bridge_)
      each = each->next_;
    return each != nullptr;
  }

  /// Works out which contexts' small writes can go straight into the queue. Call it after every edit.
  void plan_writes() noexcept;

  /// Destroys the removed contexts. No call may be using them.
  void sweep() noexcept;

 private:
  template <context* context::* Step, route_table handler_kind::* Table>
  static target find(context* ctx, const message_type* type) noexcept {
    for (; ctx != nullptr; ctx = ctx->*Step) {
      const route* catch_all = nullptr;
      for (const route* each = (ctx->kind_->*Table).all; each->type != nullptr; ++each) {
        if (each->type == type && !ctx->removed_) [[likely]] {
          return {.ctx = ctx, .via = each};
        }
        if (each->type == &message_type_of<any_message>) catch_all = each;
      }
      if (catch_all != nullptr && !ctx->removed_) return {.ctx = ctx, .via = catch_all};
    }
    return {};
  }

  context* first_ = nullptr;
  context* last_ = nullptr;
};

}  // namespace sluice::detail
