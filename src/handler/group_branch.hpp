#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include <sluice/channel/channel.hpp>

namespace sluice::detail {

using member_action = std::function<void(const channel&)>;

/// One call on a group, on its way to one loop.
struct group_order {
  enum class kind : std::uint8_t { join, leave, write, act, keep };

  /// The same order for another loop.
  group_order share() const { return {what, subject, data.share(), action, size}; }

  kind what;
  channel subject = {};  ///< Who joins or leaves, or else who is left out.
  bytes data = {};
  std::shared_ptr<const member_action> action = nullptr;  ///< With `keep`, it only lives until its turn.
  std::optional<std::size_t> size = {};                   ///< Of the message, if it carries one.
};

/// A group's members on one loop, and for that loop only.
class group_branch {
 public:
  /// `on_closed` is called for a member that has closed, and must have it leave.
  explicit group_branch(member_action on_closed) : on_closed_(std::move(on_closed)) {}

  /// Handlers run inside this, and must not get here again.
  void carry_out(const group_order& order);

 private:
  struct seat {
    ~seat() {
      listens = {};
      closed.cancel();  // Or a channel that comes and goes would collect these.
    }

    std::size_t index;
    future<void> closed;
    subscription listens;
  };

  void join(const channel& member);
  void leave(const channel& member);

  template <class Action>
  void for_each_but(const channel& left_out, const Action& action) const;

  member_action on_closed_;
  std::vector<channel> members_;  // Apart from their seats, because a broadcast reads nothing else.
  std::unordered_map<std::uint64_t, seat> seats_;
};

}  // namespace sluice::detail
