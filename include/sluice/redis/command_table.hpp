#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/channel/context.hpp>
#include <sluice/redis/arity.hpp>
#include <sluice/redis/command.hpp>
#include <sluice/redis/detail/command_index.hpp>

namespace sluice::redis {

/// A server's commands, each with an action of your own, such as a pointer to a member function. It never
/// changes, so all loops can share one.
template <class Action>
class command_table {
 public:
  /// One command.
  struct row {
    std::string_view name;
    arity arguments;
    Action action;
  };

  /// Throws if a name comes twice.
  command_table(std::initializer_list<row> rows) {
    for (const row& each : rows) {
      index_.add(each.name, each.arguments);
      actions_.push_back(each.action);
    }
  }

  /// The action of a command, whatever the case of its name. For an unknown one, or the wrong number of
  /// arguments, it writes the error that Redis does and returns null.
  const Action* find_or_refuse(context& ctx, const command& asked) const {
    const std::optional<std::size_t> place = index_.find_or_refuse(ctx, asked);
    return place ? &actions_[*place] : nullptr;
  }

  /// Such as "GET, SET, DEL".
  std::string names() const { return index_.names(); }

 private:
  detail::command_index index_;
  std::vector<Action> actions_;
};

}  // namespace sluice::redis
