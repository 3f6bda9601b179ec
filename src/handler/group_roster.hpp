#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <sluice/handler/channel_group.hpp>

#include "handler/group_branch.hpp"

namespace sluice::detail {

/// Who is in a group, and the orders that wait for each of their loops. Any thread may use it.
///
/// An order enters all its queues under one lock, which gives every member the same sequence. No handler and
/// no destructor of the user's runs under that lock.
class group_roster : public std::enable_shared_from_this<group_roster> {
 public:
  explicit group_roster(const channel_group_options& options) : options_(options) {}

  bool add(const channel& member);
  bool remove(const channel& member);
  bool contains(const channel& any) const;
  std::size_t size() const;
  std::vector<channel> members() const;
  bool is_behind() const;

  /// Gives the order to every loop, and returns whether the group is behind. Throws if it is a message, and
  /// the backlog is at its limit.
  bool send(const group_order& order);

 private:
  struct outpost {
    outpost(channel first_member, member_action on_closed)
        : anchor(std::move(first_member)), branch(std::move(on_closed)) {}

    const channel anchor;  ///< Keeps the loop's object alive.

    // Under the lock.
    std::vector<group_order> waiting;
    std::size_t backlog = 0;  ///< Of what is waiting or being carried out.
    std::size_t population = 0;
    bool has_task = false;

    // The loop's own.
    std::vector<group_order> taken;
    group_branch branch;
  };
  using outpost_list = std::vector<std::shared_ptr<outpost>>;

  // For those who hold the lock.
  std::shared_ptr<outpost> outpost_for(const channel& member);
  std::size_t largest_backlog() const;
  static void enqueue(const std::shared_ptr<outpost>& target, group_order order, outpost_list& to_visit);

  void visit(const outpost_list& targets);
  void post(const std::shared_ptr<outpost>& target);
  void serve(const std::shared_ptr<outpost>& target, bool is_its_task);
  void abandon(const std::shared_ptr<outpost>& target);

  const channel_group_options options_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, channel> members_;
  outpost_list outposts_;
};

}  // namespace sluice::detail
