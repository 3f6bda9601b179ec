#include "handler/group_branch.hpp"

namespace sluice::detail {

template <class Action>
void group_branch::for_each_but(const channel& left_out, const Action& action) const {
  for (const channel& member : members_) {
    if (member == left_out) continue;
    try {
      action(member);
    } catch (...) {
      member.fail(error::from_current_exception("broadcast"));  // Its stream would have a hole.
    }
  }
}

void group_branch::carry_out(const group_order& order) {
  // A channel copies what is shorter than this, so a share would only add the counting.
  constexpr std::size_t worth_sharing = 4096;

  switch (order.what) {
    case group_order::kind::join: return join(order.subject);
    case group_order::kind::leave: return leave(order.subject);
    case group_order::kind::act: return for_each_but(order.subject, *order.action);
    case group_order::kind::keep: return;
    case group_order::kind::write:
      if (order.data.size() < worth_sharing) {
        return for_each_but(order.subject, [text = order.data.view()](const channel& member) {
          if (member.is_open()) member.write(text);
        });
      }
      return for_each_but(order.subject, [&](const channel& member) {
        if (member.is_open()) member.write(order.data.share());
      });
  }
}

void group_branch::join(const channel& member) {
  const future<void> closed = member.closed();
  subscription listens =
      closed.subscribe([tell = on_closed_, member](const result<void>& /*outcome*/) { tell(member); });
  seats_.try_emplace(member.id(), members_.size(), closed, std::move(listens));
  members_.push_back(member);
}

void group_branch::leave(const channel& member) {
  const std::size_t index = seats_.extract(member.id()).mapped().index;
  std::swap(members_[index], members_.back());
  members_.pop_back();
  if (index < members_.size()) seats_.at(members_[index].id()).index = index;
}

}  // namespace sluice::detail
