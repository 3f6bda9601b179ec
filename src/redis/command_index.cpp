#include <sluice/redis/detail/command_index.hpp>

#include <bit>

#include "redis/syntax.hpp"

namespace sluice::redis::detail {
namespace {

[[gnu::cold]] void refuse_unknown(context& ctx, const command& asked) {
  std::string start;
  for (const std::string_view each : asked.arguments()) {
    if (start.size() >= most_repeated) break;
    start += "'" + std::string(each.substr(0, most_repeated - start.size())) + "' ";
  }
  ctx.write(value::error("ERR unknown command '" + std::string(asked.name().substr(0, most_repeated)) +
                         "', with args beginning with: " + start));
}

[[gnu::cold]] void refuse_arity(context& ctx, std::string_view name) {
  ctx.write(value::error("ERR wrong number of arguments for '" + to_lower(name) + "' command"));
}

}  // namespace

void command_index::add(std::string_view name, arity arguments) {
  if (slots_[slot_for(name)] != 0)
    throw error(std::errc::invalid_argument, "make a command table", std::string(name) + " comes twice");
  entries_.push_back({.name = std::string(name), .arguments = arguments});
  longest_name_ = std::max(longest_name_, name.size());
  // With at most a quarter of the slots taken, few searches look at a second.
  const bool grows = slots_.size() < 4 * entries_.size();
  if (grows) slots_.assign(std::bit_ceil(4 * entries_.size()), 0);
  for (std::size_t place = grows ? 0 : entries_.size() - 1; place < entries_.size(); ++place)
    slots_[slot_for(entries_[place].name)] = static_cast<std::uint32_t>(place + 1);
}

/// The slot that has this name, or else the empty one where it would be.
std::size_t command_index::slot_for(std::string_view name) const noexcept {
  std::size_t slot = 0;
  for (const char each : name) slot = (slot * 31) + (static_cast<unsigned char>(each) | 0x20U);
  for (;; ++slot) {
    slot &= slots_.size() - 1;
    if (slots_[slot] == 0 || equal_ignoring_case(entries_[slots_[slot] - 1].name, name)) return slot;
  }
}

std::optional<std::size_t> command_index::find_or_refuse(context& ctx, const command& asked) const {
  const std::string_view name = asked.name();
  const std::size_t found = name.size() <= longest_name_ ? slots_[slot_for(name)] : 0;
  if (found == 0) {
    refuse_unknown(ctx, asked);
    return std::nullopt;
  }
  const entry& known = entries_[found - 1];
  const std::size_t count = asked.size() - 1;
  if (count >= known.arguments.least && count <= known.arguments.most) return found - 1;
  refuse_arity(ctx, known.name);
  return std::nullopt;
}

std::string command_index::names() const {
  std::string text;
  for (const entry& each : entries_) text += (text.empty() ? "" : ", ") + each.name;
  return text;
}

}  // namespace sluice::redis::detail
