#include "handler/group_roster.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

std::size_t charge_of(const group_order& order) { return sizeof(order) + order.size.value_or(0); }

}  // namespace

bool group_roster::add(const channel& member) {
  outpost_list to_visit;
  {
    const std::scoped_lock lock(mutex_);
    if (!member.is_open() || !members_.emplace(member.id(), member).second) return false;
    const std::shared_ptr<outpost> home = outpost_for(member);
    ++home->population;
    enqueue(home, {.what = group_order::kind::join, .subject = member}, to_visit);
  }
  visit(to_visit);
  return true;
}

bool group_roster::remove(const channel& member) {
  outpost_list to_visit;
  {
    const std::scoped_lock lock(mutex_);
    if (members_.erase(member.id()) == 0) return false;
    const std::shared_ptr<outpost> home = outpost_for(member);
    --home->population;
    enqueue(home, {.what = group_order::kind::leave, .subject = member}, to_visit);
  }
  visit(to_visit);
  return true;
}

bool group_roster::contains(const channel& any) const {
  const std::scoped_lock lock(mutex_);
  return members_.contains(any.id());
}

std::size_t group_roster::size() const {
  const std::scoped_lock lock(mutex_);
  return members_.size();
}

std::vector<channel> group_roster::members() const {
  std::vector<channel> all;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, member] : members_) all.push_back(member);
  return all;
}

bool group_roster::is_behind() const {
  const std::scoped_lock lock(mutex_);
  return largest_backlog() > options_.high_water_mark;
}

bool group_roster::send(const group_order& order) {
  outpost_list to_visit;
  std::unique_lock lock(mutex_);
  const std::size_t backlog = largest_backlog();
  if (order.size && backlog >= options_.max_backlog) {
    throw error(errc::queue_full, "broadcast",
                "a loop has " + std::to_string(backlog) +
                    " bytes of earlier ones to write; use broadcast_from, or wait for delivered()");
  }
  for (const auto& each : outposts_) enqueue(each, order.share(), to_visit);
  lock.unlock();
  const bool was_behind = backlog > options_.high_water_mark;
  visit(to_visit);
  return was_behind;
}

std::shared_ptr<group_roster::outpost> group_roster::outpost_for(const channel& member) {
  for (const auto& each : outposts_) {
    if (&each->anchor.loop() == &member.loop()) return each;
  }
  return outposts_.emplace_back(
      std::make_shared<outpost>(member, [group = weak_from_this()](const channel& closed) {
        if (const auto self = group.lock()) self->remove(closed);
      }));
}

std::size_t group_roster::largest_backlog() const {
  std::size_t largest = 0;
  for (const auto& each : outposts_) largest = std::max(largest, each->backlog);
  return largest;
}

/// The caller's own loop goes to the back of `to_visit`, so that the others work meanwhile.
void group_roster::enqueue(const std::shared_ptr<outpost>& target, group_order order,
                           outpost_list& to_visit) {
  target->backlog += charge_of(order);
  target->waiting.push_back(std::move(order));
  if (target->anchor.loop().in_loop() && target->taken.empty()) {
    to_visit.push_back(target);
  } else if (!std::exchange(target->has_task, true)) {
    to_visit.insert(to_visit.begin(), target);
  }
}

void group_roster::visit(const outpost_list& targets) {
  for (const auto& each : targets) {
    // A handler that calls the group from inside a delivery has to wait for a task, too.
    each->anchor.loop().in_loop() && each->taken.empty() ? serve(each, false) : post(each);
  }
}

void group_roster::post(const std::shared_ptr<outpost>& target) {
  if (!target->anchor.loop().post([self = shared_from_this(), target] { self->serve(target, true); }))
    abandon(target);
}

void group_roster::serve(const std::shared_ptr<outpost>& target, bool is_its_task) {
  const auto self = shared_from_this();  // A handler may drop the last handle.
  std::unique_lock lock(mutex_);
  if (is_its_task) target->has_task = false;
  target->taken.swap(target->waiting);
  lock.unlock();

  std::size_t done = 0;
  for (const group_order& order : target->taken) {
    target->branch.carry_out(order);
    done += charge_of(order);
  }

  lock.lock();
  target->backlog -= done;
  if (target->population == 0 && target->backlog == 0) std::erase(outposts_, target);
  lock.unlock();
  // Only now, because whoever waits for one of these orders looks at the backlog next.
  const std::vector<group_order> finished = std::exchange(target->taken, {});
}

/// The loop has stopped, so its channels are closed.
void group_roster::abandon(const std::shared_ptr<outpost>& target) {
  std::vector<group_order> dropped;
  const std::scoped_lock lock(mutex_);
  dropped.swap(target->waiting);
  if (std::erase(outposts_, target) == 0) return;
  std::erase_if(members_, [&](const auto& each) { return &each.second.loop() == &target->anchor.loop(); });
}

}  // namespace sluice::detail
