#include "mqtt/publish_writer.hpp"

#include <array>

#include "mqtt/publish_parts.hpp"

namespace sluice::mqtt::detail {

[[gnu::always_inline]] inline void publish_writer::write_parts(context& ctx, const publish_parts& all,
                                                               const bytes& ends_in_payload) const {
  const std::size_t size = all.size();
  expect(size <= max_packet_, reason::packet_too_large, "a packet is larger than the peer takes");
  if (size <= largest_small_packet) [[likely]] {
    std::array<char, largest_small_packet> whole;  // NOLINT(*-member-init): it is filled next.
    put(all.put_head(whole.data()), all.payload);
    return ctx.write(std::string_view(whole.data(), size));
  }
  buffer head;
  all.write_head(head);
  ctx.write(std::move(head));
  if (!all.payload.empty()) ctx.write(ends_in_payload.slice(ends_in_payload.size() - all.payload.size()));
}

void publish_writer::write(context& ctx, const publish& message) const {
  write_parts(ctx, publish_parts::of(message, spoken_), message.payload);
}

void publish_writer::write(context& ctx, const prepared& message) const {
  const delivery& how = message.delivery_;
  check(how);
  const std::string_view encoded = message.encoded_.view();
  const std::string_view ready = spoken_ == version::v5 ? encoded.substr(message.version_5_at_)
                                                        : encoded.substr(0, message.version_5_at_);
  if (how.qos == qos::at_most_once && !how.retain && message.version_5_at_ != 0 &&
      ready.size() <= max_packet_)
    return ctx.write(ready);
  write_parts(ctx,
              {how, message.topic(), encoded.substr(message.properties_at(), message.properties_size_),
               message.payload(), spoken_},
              message.encoded_);
}

}  // namespace sluice::mqtt::detail
