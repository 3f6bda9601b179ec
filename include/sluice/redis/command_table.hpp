#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/channel/context.hpp>
#include <sluice/redis/command.hpp>

namespace sluice::redis {

/// How many arguments a command takes, not counting its name.
struct arity {
  static constexpr arity exactly(std::size_t count) noexcept { return {count, count}; }
  static constexpr arity at_least(std::size_t count) noexcept { return {count, SIZE_MAX}; }
  static constexpr arity at_most(std::size_t count) noexcept { return {0, count}; }

  std::size_t least;
  std::size_t most;
};

namespace detail {

/// The part of a table that does not depend on its actions' type.
class command_index {
 public:
  void add(std::string_view name, arity arguments);

  /// The place among those that were added.
  std::optional<std::size_t> find_or_refuse(context& ctx, const command& asked) const;
  std::string names() const;

 private:
  struct entry {
    std::string name;
    arity arguments;
  };

  std::size_t slot_for(std::string_view name) const noexcept;

  std::vector<entry> entries_;
  std::vector<std::uint32_t> slots_ = {0};  ///< A place plus 1, or 0.
  std::size_t longest_name_ = 0;
};

}  // namespace detail

/// A server's commands, each with an action of your own, such as a pointer to a member function. It never
/// changes, so all loops can share one.
template <class Action>
class command_table {
 public:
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
