#include "mqtt/publish_writer.hpp"

#include <array>

#include "mqtt/flags.hpp"
#include "mqtt/property_block.hpp"
#include "mqtt/rules.hpp"

namespace sluice::mqtt {
namespace detail {
namespace {

/// A packet up to this size is put together on the stack, and `prepared` keeps it in both versions.
constexpr std::size_t largest_small_packet = 512;

[[gnu::always_inline]] inline char* put(char* out, std::string_view data) noexcept {
  sluice::detail::copy_bytes(out, data);
  return out + data.size();
}

char* put_two_bytes(char* out, std::size_t value) noexcept {
  sluice::detail::store(out, static_cast<std::uint16_t>(value), std::endian::big);
  return out + 2;
}

}  // namespace

/// The layout of a PUBLISH (MQTT 5, section 3.3).
struct publish_parts {
  static publish_parts of(const publish& message, version spoken) noexcept {
    return {delivery_of(message), message.topic.view(), property_block::view_of(message.properties),
            message.payload.view(), spoken};
  }

  std::size_t body_size() const noexcept {
    return 2 + topic.size() + (how.qos == qos::at_most_once ? 0 : 2) +
           (spoken == version::v5 ? varint_size(properties.size()) + properties.size() : 0) + payload.size();
  }

  std::size_t size() const noexcept { return whole_size(body_size()); }

  /// All but the payload.
  [[gnu::always_inline]] char* put_head(char* out) const noexcept {
    *out++ = static_cast<char>(first_byte_of(packet_type::publish) | placed(how.dup, publish_bit::dup) |
                               placed(how.qos, publish_bit::qos) | placed(how.retain, publish_bit::retain));
    out = put(put_two_bytes(put_varint(out, body_size()), topic.size()), topic);
    if (how.qos != qos::at_most_once) out = put_two_bytes(out, how.id);
    return spoken == version::v5 ? put(put_varint(out, properties.size()), properties) : out;
  }

  void write_head(buffer& out) const {
    expect(body_size() <= largest_integer, reason::packet_too_large, "a packet is over 256 MiB");
    const std::size_t head_size = size() - payload.size();
    put_head(out.prepare(head_size).data());
    out.commit(head_size);
  }

  void write_whole(buffer& out) const {
    write_head(out);
    out.write(payload);
  }

  delivery how;
  std::string_view topic;
  std::string_view properties;
  std::string_view payload;
  version spoken;
};

void write_publish(buffer& out, const publish& message, version spoken) {
  publish_parts::of(message, spoken).write_whole(out);
}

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

}  // namespace detail

prepared::prepared(const publish& content) : delivery_(detail::delivery_of(content)) {
  detail::expect(!content.properties.contains(property::topic_alias), reason::topic_alias_invalid,
                 "a topic alias is for one connection");
  detail::check_content(content, version::v5, packet_type::publish);
  detail::publish_parts in_5 = detail::publish_parts::of(content, version::v5);
  in_5.how = {};
  detail::publish_parts in_3 = in_5;
  in_3.spoken = version::v3_1_1;

  const std::size_t old_size = in_5.size() <= detail::largest_small_packet ? in_3.size() : 0;
  buffer both(old_size + in_5.size());
  if (old_size != 0) in_3.write_whole(both);
  in_5.write_whole(both);

  version_5_at_ = static_cast<std::uint32_t>(old_size);
  topic_at_ = static_cast<std::uint32_t>(both.size() - in_5.body_size() + 2);
  topic_size_ = static_cast<std::uint32_t>(in_5.topic.size());
  properties_size_ = static_cast<std::uint32_t>(in_5.properties.size());
  payload_at_ = static_cast<std::uint32_t>(both.size() - in_5.payload.size());
  encoded_ = bytes(std::move(both));
}

publish prepared::to_publish() const {
  return {.topic = encoded_.slice(topic_at_, topic_size_),
          .payload = encoded_.slice(payload_at_),
          .qos = delivery_.qos,
          .id = delivery_.id,
          .retain = delivery_.retain,
          .dup = delivery_.dup,
          .properties = detail::property_block::parse(encoded_.slice(properties_at(), properties_size_))};
}

std::size_t prepared::packet_size(version spoken) const noexcept {
  const std::string_view properties(encoded_.data() + properties_at(), properties_size_);
  return detail::publish_parts{delivery_, topic(), properties, payload(), spoken}.size();
}

}  // namespace sluice::mqtt
