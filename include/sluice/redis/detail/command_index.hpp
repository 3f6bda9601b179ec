#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/channel/context.hpp>
#include <sluice/redis/arity.hpp>
#include <sluice/redis/command.hpp>

namespace sluice::redis::detail {

/// The part of a `command_table` that does not depend on its actions' type.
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

}  // namespace sluice::redis::detail
