#include "redis/reply_sorter.hpp"

#include <algorithm>

namespace sluice::redis::detail {
namespace {

constexpr std::array<subscription_command, 6> subscription_commands{{
    {"subscribe", 0, true},
    {"unsubscribe", 0, false},
    {"psubscribe", 1, true},
    {"punsubscribe", 1, false},
    {"ssubscribe", 2, true},
    {"sunsubscribe", 2, false},
}};

/// A cluster sends this unasked when a shard channel moves away.
constexpr const subscription_command& leaving_a_shard = subscription_commands.back();

/// A confirmation has the command's name, the name that it concerns, and the number of subscriptions.
bool is_confirmation(const value& incoming, const subscription_command& of) {
  return incoming.is_aggregate() && incoming.elements().size() == 3 && incoming.at(0).is_text() &&
         incoming.at(0).text() == of.name;
}

}  // namespace

const subscription_command* as_subscription(const command& asked) noexcept {
  const auto* const found = std::ranges::find_if(
      subscription_commands, [&](const subscription_command& each) { return asked.is(each.name); });
  return found != subscription_commands.end() ? found : nullptr;
}

std::string_view objection_to(const command& asked) noexcept {
  if (asked.size() == 0) return "the command has no words";
  const bool silences =
      asked.is("CLIENT") && asked.size() > 1 && equal_ignoring_case(asked.words()[1], "REPLY");
  if (silences || asked.is("MONITOR") || asked.is("SYNC") || asked.is("PSYNC") || asked.is("REPLCONF"))
    return "after this command, replies could not be matched to calls; use a client_codec by itself";
  return {};
}

void reply_sorter::on_write(context& ctx, request&& asked) {
  const std::span<command> all = asked.commands();
  for (command& each : all.first(all.size() - 1)) send(ctx, std::move(each), recipient::batch);
  send(ctx, std::move(all.back()), asked.is_batch() ? recipient::end_of_batch : recipient::call);
}

void reply_sorter::on_write(context& ctx, command&& asked) {
  if (const std::string_view objection = objection_to(asked); !objection.empty())
    throw error(std::errc::not_supported, "write a command", objection);
  send(ctx, std::move(asked), recipient::nobody);
}

void reply_sorter::send(context& ctx, command&& asked, recipient to) {
  awaited_reply next{.subscription = as_subscription(asked),
                     .names_left = asked.size() - 1,
                     .to = to,
                     .changes = effect::none};
  if (asked.is("HELLO")) next.changes = effect::hello;
  if (asked.is("RESET")) next.changes = effect::reset;
  ctx.write(std::move(asked));
  awaited_.push_back(next);  // Only now, because the write may throw.
}

void reply_sorter::on_read(context& ctx, value&& incoming) {
  if (confirms_oldest(incoming)) {
    awaited_reply& oldest = awaited_.front();
    note_subscription(*oldest.subscription, incoming.at(1));
    const bool is_for_all = oldest.names_left == 0 && !oldest.subscription->subscribes;
    const bool is_last =
        is_for_all ? subscribed_.at(oldest.subscription->family).empty() : oldest.names_left-- <= 1;
    if (is_last) answer_oldest(ctx, value(incoming.at(2)));
  } else if (is_push(incoming)) {
    if (is_confirmation(incoming, leaving_a_shard)) note_subscription(leaving_a_shard, incoming.at(1));
    ctx.pass(push(std::move(incoming)));
  } else if (!awaited_.empty()) {
    answer_oldest(ctx, std::move(incoming));
  } else if (incoming.is_error()) {
    // That is how a server turns a connection away, as when it has too many.
    throw error(std::errc::connection_refused, "", incoming.text());
  } else {
    throw error(errc::malformed, "read a reply", "no command is waiting for it");
  }
}

bool reply_sorter::confirms_oldest(const value& incoming) const {
  return !awaited_.empty() && awaited_.front().subscription != nullptr &&
         is_confirmation(incoming, *awaited_.front().subscription);
}

/// RESP2 has no type for a push. But while it has subscriptions, it allows no command whose reply looks like
/// one.
bool reply_sorter::is_push(const value& incoming) const {
  if (incoming.kind() == value_kind::push) return true;
  if (version_ != version::resp2 || incoming.kind() != value_kind::array) return false;
  return std::ranges::any_of(subscribed_, [](const auto& names) { return !names.empty(); }) &&
         (push(incoming).is_message() || is_confirmation(incoming, leaving_a_shard));
}

void reply_sorter::note_subscription(const subscription_command& kind, const value& name) {
  auto& names = subscribed_.at(kind.family);
  if (name.is_null()) return names.clear();
  kind.subscribes ? (void)names.emplace(name.text()) : (void)names.erase(std::string(name.text()));
}

void reply_sorter::note_effect(effect changes, const value& reply) {
  if (changes == effect::hello && reply.is_aggregate())
    version_ = reply.kind() == value_kind::map ? version::resp3 : version::resp2;
  if (changes == effect::reset && !reply.is_error()) {
    version_ = version::resp2;
    subscribed_ = {};
  }
}

void reply_sorter::answer_oldest(context& ctx, value&& reply) {
  const awaited_reply oldest = awaited_.front();
  awaited_.pop_front();
  note_effect(oldest.changes, reply);
  if (oldest.to == recipient::call) return ctx.pass(std::move(reply));
  if (oldest.to == recipient::nobody) {
    // Not `error_reply`: all pending calls fail with this, and they have had no reply.
    if (reply.is_error()) throw error(std::errc::protocol_error, "write a command", reply.text());
    return;
  }
  replies_of_batch_.push_back(std::move(reply));
  if (oldest.to == recipient::end_of_batch) ctx.pass(value::array(std::exchange(replies_of_batch_, {})));
}

}  // namespace sluice::redis::detail
