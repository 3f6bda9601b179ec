// The way that most messages take in. All that is unusual, errors in headers too, is left to the frame
// reader.

#include <algorithm>
#include <cstring>

#include "websocket/message_assembler.hpp"
#include "websocket/utf8.hpp"
#include "websocket/violation.hpp"

namespace sluice::websocket::detail {
namespace {

/// A run of frames is unmasked into one block of at most this size, which its messages then share.
constexpr std::size_t longest_run = 2 * longest_small_payload;

/// A message, by offsets into its run.
struct place {
  message_kind kind;
  std::size_t begin;
  std::size_t end;
};

template <side Sender>
[[gnu::always_inline]] inline bool find_message(std::string_view run, std::size_t at, std::size_t longest,
                                                place& found) noexcept {
  constexpr std::size_t key_size = Sender == side::client ? sizeof(mask_key) : 0;
  found.begin = at + shortest_header + key_size;
  if (found.begin > run.size()) return false;
  const auto byte = [&](std::size_t index) -> unsigned {
    return static_cast<unsigned char>(run[at + index]);
  };

  // Any bit that is not as expected makes one of these too large.
  const unsigned code = byte(0) ^ final_bit;
  std::size_t size = byte(1) ^ (key_size != 0 ? masked_bit : 0);
  if (code - 1 > 1) return false;
  if (size > longest_short_payload) [[unlikely]] {
    found.begin += sizeof(std::uint16_t);
    if (size != size_in_16_bits || found.begin > run.size()) return false;
    size = byte(2) << 8 | byte(3);
    if (size <= longest_short_payload) return false;
  }
  found.kind = static_cast<message_kind>(code);
  found.end = found.begin + size;
  return size <= longest && found.end <= run.size();
}

}  // namespace

template <side Sender>
bool message_assembler::pass_small_messages_from(context& ctx, bytes& input) const {
  const std::size_t longest = std::min(longest_small_payload, max_message_);
  const std::string_view run = input.view().substr(0, longest_run);
  place next{};
  if (!find_message<Sender>(run, 0, longest, next)) return false;

  // Received bytes may be shared, so they stay as they are. Each payload is filled in before it is passed on.
  char* unmasked = nullptr;
  const bytes payloads = [&]() -> bytes {
    if (Sender == side::server) return input.slice(0, run.size());
    buffer block(run.size());
    unmasked = block.prepare(0).data();
    block.commit(run.size());
    return block;
  }();

  std::size_t used = 0;
  do {
    const std::string_view payload(run.data() + next.begin, next.end - next.begin);
    if constexpr (Sender == side::client) {
      mask_key key = 0;
      std::memcpy(&key, payload.data() - sizeof key, sizeof key);
      char* const out = unmasked + next.begin;
      if (!copy_masked(out, payload, key) && next.kind == message_kind::text) [[unlikely]] {
        if (!passes_utf8_validator({out, payload.size()})) refuse_text();
      }
    } else if (next.kind == message_kind::text && !is_utf8(payload)) {
      refuse_text();
    }
    used = next.end;
    ctx.pass(message(next.kind, payloads.slice(next.begin, payload.size())));
  } while (ctx.may_deliver() && find_message<Sender>(run, used, longest, next));
  input.skip(used);
  return true;
}

template bool message_assembler::pass_small_messages_from<side::client>(context&, bytes&) const;
template bool message_assembler::pass_small_messages_from<side::server>(context&, bytes&) const;

}  // namespace sluice::websocket::detail
