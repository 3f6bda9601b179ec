#include <sluice/mqtt/prepared.hpp>

#include "mqtt/publish_parts.hpp"

namespace sluice::mqtt {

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
