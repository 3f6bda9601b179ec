#pragma once

// Short text crosses threads as a copy inside a batch, and becomes a message again in the receiver's own
// memory. That spares each message an allocation on one thread and a free on another.

#include <optional>
#include <string>
#include <string_view>

#include <sluice/buffer/chain.hpp>

#include "channel/offload/message_batch.hpp"

namespace sluice::detail {

inline std::optional<std::string_view> short_text_in(message_ref inbound) noexcept {
  std::optional<std::string_view> text;
  if (const auto* string = any_message(inbound).get_if<std::string>()) text = *string;
  if (const auto* data = any_message(inbound).get_if<bytes>()) text = data->view();
  return text && text->size() <= message_batch::longest_text ? text : std::nullopt;
}

/// Calls `use(message_ref)` with the record's message.
template <class Use>
void with_message(message_batch::record& from, Use use) {
  const auto use_made = [&](auto made) { use(refer_to(made)); };
  if (!from.is_text()) return use(from.message());
  if (from.type() == &message_type_of<std::string>) {
    spare_string* const spare = this_thread_string();
    if (spare != nullptr && spare->suits(from.text().size())) {
      return spare->lend(from.text(), [&](std::string& lent) { use(refer_to(lent)); });
    }
    std::string made = make_string(from.text());
    use(refer_to(made));
    return keep_memory_of(std::move(made));
  }
  from.type() == &message_type_of<bytes> ? use_made(bytes::copy_of(from.text()))
                                         : use_made(chain::copy_of(from.text()));
}

}  // namespace sluice::detail
