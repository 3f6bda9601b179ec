// Handlers and pipelines in words.

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {
namespace {

std::string type_of(const handler& any) {
  const std::string type = name_of(typeid(any));
  if (type.starts_with("sluice::detail::function_reader<")) return "a function";
  return type.starts_with("sluice::detail::coroutine_handler<") ? "a coroutine" : type;
}

void append_item(std::string& list, std::string_view separator, const std::string& item) {
  if (!item.empty()) list.append(list.empty() ? "" : separator).append(item);
}

/// Such as "reads int, char", or nothing.
std::string describe_routes(std::string_view verb, const route_table& table) {
  std::string types;
  for (const route* each = table.all; each->type != nullptr; ++each)
    append_item(types, ", ", name_of(*each->type->id));
  return types.empty() ? types : std::string(verb) + " " + types;
}

}  // namespace

std::string channel_core::label_of(context& ctx) {
  return ctx.name().empty() ? type_of(ctx.handler()) : std::string(ctx.name());
}

const handler_kind& channel_core::users_kind_of(const context& ctx) noexcept {
  return kind_of(ctx.is_bridge_ ? offload_link::behind(ctx).offloaded() : ctx);
}

std::string channel_core::describe_handler(context& ctx) {
  const handler_kind& kind = users_kind_of(ctx);
  std::string facts = describe_routes("reads", kind.reads);
  append_item(facts, "; ", describe_routes("writes", kind.writes));
  append_item(facts, "; ", describe_routes("observes", kind.events));
  if (ctx.is_bridge_) append_item(facts, "; ", "on " + offload_link::behind(ctx).worker().name());

  const std::string name = ctx.name().empty() ? "" : std::string(ctx.name()) + ": ";
  return name + type_of(ctx.handler()) + (facts.empty() ? "" : " (" + facts + ")");
}

std::string channel_core::describe_pipeline() const {
  std::string list;
  for (context* each = shown_after(nullptr); each != nullptr; each = shown_after(each))
    append_item(list, " | ", describe_handler(*each));
  return "[" + list + "]";
}

error channel_core::unhandled(message_ref message, route_table handler_kind::* way) const {
  const bool is_read = way == &handler_kind::reads;
  std::string advice = is_read ? "add one that reads it, or a decoder" : "add an encoder for it";
  // Whoever reads bytes may well be the one that passed these on.
  const bool may_be_misplaced = *message.type->id != typeid(bytes);
  for (context* each = shown_after(nullptr); may_be_misplaced && each != nullptr; each = shown_after(each)) {
    if (handler_list::declared(users_kind_of(*each).*way, message.type) == nullptr) continue;
    advice = label_of(*each) + (is_read ? " reads it, but comes before the handler that passed it on"
                                        : " encodes it, but must come before the handler that writes it");
  }
  return {errc::unhandled_message, is_read ? "read" : "write",
          "no handler takes " + name_of(*message.type->id) + "; " + advice + "; the pipeline is " +
              describe_pipeline()};
}

}  // namespace sluice::detail
