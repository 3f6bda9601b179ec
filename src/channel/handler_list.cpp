#include "channel/handler_list.hpp"

namespace sluice::detail {

std::size_t handler_list::rank(const context* ctx) noexcept {
  std::size_t steps = 0;
  for (; ctx != nullptr; ctx = ctx->previous_) ++steps;
  return steps;
}

context& handler_list::insert_after(context* previous, node_pointer node) noexcept {
  return insert_before(live_after(previous), std::move(node));
}

context& handler_list::insert_before(context* next, node_pointer node) noexcept {
  context& added = *node.release();
  added.next_ = next;
  added.previous_ = added.next_ != nullptr ? added.next_->previous_ : last_;
  (added.previous_ != nullptr ? added.previous_->next_ : first_) = &added;
  (added.next_ != nullptr ? added.next_->previous_ : last_) = &added;
  plan_writes();
  return added;
}

void handler_list::plan_writes() noexcept {
  bool is_straight = true;
  bool has_gatherer = false;
  bool has_framer = false;
  for (context* each = first_; each != nullptr; each = each->next_) {
    each->writes_straight_ = is_straight && !has_gatherer;
    each->writes_to_gatherer_ = is_straight && has_gatherer;
    each->writes_through_framer_ = has_framer;
    if (!each->is_writer()) continue;
    if (each->kind_->gathering != nullptr && !has_gatherer && !has_framer) {
      has_gatherer = true;
      is_straight = !each->removed_;
    } else {
      is_straight = is_straight && !has_framer && each->kind_->frame_in_place != nullptr && !each->removed_;
      has_framer = true;
    }
  }
}

void handler_list::sweep() noexcept {
  // All are unlinked before any is destroyed, because a destructor can edit the pipeline.
  context* unlinked = nullptr;
  for (context* next = last_; next != nullptr;) {
    context& each = *std::exchange(next, next->previous_);
    if (!each.removed_) continue;
    (each.previous_ != nullptr ? each.previous_->next_ : first_) = each.next_;
    (each.next_ != nullptr ? each.next_->previous_ : last_) = each.previous_;
    each.next_ = std::exchange(unlinked, &each);
  }
  plan_writes();
  while (unlinked != nullptr) node_deleter()(std::exchange(unlinked, unlinked->next_));
}

}  // namespace sluice::detail
