#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <sluice/mqtt/packets.hpp>

namespace sluice::mqtt {

namespace detail {
class publish_writer;
}

/// What differs between the deliveries of one message.
struct delivery {
  mqtt::qos qos = mqtt::qos::at_most_once;
  std::uint16_t id = 0;
  bool retain = false;
  bool dup = false;
};

/// A `publish` for many channels of either version, or for keeping. It is checked and encoded once.
///
/// It has memory of its own, so it keeps no read alive. Copies share that, and may go to any thread.
class [[gnu::visibility("default")]] prepared {
 public:
  /// Throws if the topic or the properties are not valid for a `publish`. There must be no topic alias.
  explicit prepared(const publish& content);

  /// The same message with other flags, as in `channel.write(message.sent_as({}))` for QoS 0.
  prepared sent_as(const mqtt::delivery& how) const noexcept {
    prepared copy = *this;
    copy.delivery_ = how;
    return copy;
  }

  const mqtt::delivery& delivery() const noexcept { return delivery_; }
  std::string_view topic() const noexcept { return {encoded_.data() + topic_at_, topic_size_}; }
  std::string_view payload() const noexcept { return encoded_.view().substr(payload_at_); }

  /// Its fields are views of this one's memory.
  publish to_publish() const;

  /// On the wire, to compare with a peer's `maximum_packet_size`.
  std::size_t packet_size(version spoken) const noexcept;

  /// Of the memory that it shares.
  std::size_t size_hint() const noexcept { return encoded_.size(); }

 private:
  friend class detail::publish_writer;

  std::size_t properties_at() const noexcept { return payload_at_ - properties_size_; }

  /// The packet at QoS 0: in 3.1.1 if it is small, and then in 5.
  shared_bytes encoded_;
  std::uint32_t version_5_at_ = 0;
  std::uint32_t topic_at_ = 0;
  std::uint32_t topic_size_ = 0;
  std::uint32_t properties_size_ = 0;
  std::uint32_t payload_at_ = 0;
  mqtt::delivery delivery_;
};

}  // namespace sluice::mqtt
