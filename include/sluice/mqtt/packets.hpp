#pragma once

// The packets of MQTT 5. Those of 3.1.1 are the same, with no properties and fewer reasons.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <sluice/mqtt/properties.hpp>
#include <sluice/mqtt/reason.hpp>
#include <sluice/mqtt/shared_bytes.hpp>

namespace sluice::mqtt {

/// The versions that are spoken. The values are their protocol levels.
enum class version : std::uint8_t { v3_1_1 = 4, v5 = 5 };

/// The quality of service: how often a message may arrive.
enum class qos : std::uint8_t { at_most_once, at_least_once, exactly_once };

/// What a `suback` says to grant that.
constexpr reason granted(qos level) noexcept { return reason{std::to_underlying(level)}; }

/// Each packet's `type`. The values are those on the wire.
enum class [[gnu::visibility("default")]] packet_type : std::uint8_t {
  connect = 1,
  connack,
  publish,
  puback,
  pubrec,
  pubrel,
  pubcomp,
  subscribe,
  suback,
  unsubscribe,
  unsuback,
  pingreq,
  pingresp,
  disconnect,
  auth,
};

/// A message, in either direction.
struct [[gnu::visibility("default")]] publish {
  static constexpr packet_type type = packet_type::publish;

  shared_bytes topic = {};
  shared_bytes payload = {};
  mqtt::qos qos = mqtt::qos::at_most_once;

  /// The packet identifier: 0 with QoS 0, and otherwise not.
  std::uint16_t id = 0;
  bool retain = false;
  bool dup = false;
  mqtt::properties properties = {};

  std::size_t size_hint() const noexcept { return topic.size() + payload.size() + properties.size_hint(); }
  bool operator==(const publish&) const = default;
};

/// A client's first packet.
struct [[gnu::visibility("default")]] connect {
  static constexpr packet_type type = packet_type::connect;

  /// The connection speaks it from here on.
  mqtt::version version = mqtt::version::v5;

  /// If it is empty, the server assigns one.
  std::string client_id = {};

  /// 3.1.1 calls it CleanSession, and ends such a session with its connection.
  bool clean_start = true;

  /// In seconds. Zero is off.
  std::uint16_t keep_alive = 60;

  /// It has no `id`, and may have a `will_delay_interval`.
  std::optional<publish> will = {};
  std::optional<std::string> user_name = {};
  std::optional<std::string> password = {};
  mqtt::properties properties = {};

  bool operator==(const connect&) const = default;
};

/// The server's answer to a `connect`.
struct [[gnu::visibility("default")]] connack {
  static constexpr packet_type type = packet_type::connack;

  mqtt::reason reason = mqtt::reason::success;
  bool session_present = false;
  mqtt::properties properties = {};

  bool operator==(const connack&) const = default;
};

/// A step in the delivery of the `publish` that has this `id`.
template <packet_type Type>
struct [[gnu::visibility("default")]] delivery_step {
  static constexpr packet_type type = Type;

  std::uint16_t id = 0;
  mqtt::reason reason = mqtt::reason::success;
  mqtt::properties properties = {};

  bool operator==(const delivery_step&) const = default;
};
using puback = delivery_step<packet_type::puback>;    ///< Acknowledges QoS 1.
using pubrec = delivery_step<packet_type::pubrec>;    ///< Acknowledges QoS 2.
using pubrel = delivery_step<packet_type::pubrel>;    ///< Answers a `pubrec`.
using pubcomp = delivery_step<packet_type::pubcomp>;  ///< Answers a `pubrel`.

/// When a subscription gets the retained messages that it matches.
enum class retain_handling : std::uint8_t { always, if_new, never };

/// One filter of a `subscribe`, with its options.
struct subscription {
  std::string filter = {};
  mqtt::qos qos = mqtt::qos::at_most_once;

  // Only MQTT 5 has these.
  bool no_local = false;
  bool retain_as_published = false;
  mqtt::retain_handling retain_handling = mqtt::retain_handling::always;

  bool operator==(const subscription&) const = default;
};

/// A client's request for the messages that match some filters. A `suback` answers it.
struct [[gnu::visibility("default")]] subscribe {
  static constexpr packet_type type = packet_type::subscribe;

  std::uint16_t id = 0;
  std::vector<subscription> subscriptions = {};
  mqtt::properties properties = {};

  std::size_t size_hint() const noexcept;
  bool operator==(const subscribe&) const = default;
};

/// A client's request to end some subscriptions. An `unsuback` answers it.
struct [[gnu::visibility("default")]] unsubscribe {
  static constexpr packet_type type = packet_type::unsubscribe;

  std::uint16_t id = 0;
  std::vector<std::string> filters = {};
  mqtt::properties properties = {};

  std::size_t size_hint() const noexcept;
  bool operator==(const unsubscribe&) const = default;
};

/// The answer for each filter of the request that has this `id`. An `unsuback` of 3.1.1 has no reasons.
template <packet_type Type>
struct [[gnu::visibility("default")]] filter_results {
  static constexpr packet_type type = Type;

  std::uint16_t id = 0;
  std::vector<reason> reasons = {};
  mqtt::properties properties = {};

  std::size_t size_hint() const noexcept { return reasons.size(); }
  bool operator==(const filter_results&) const = default;
};
using suback = filter_results<packet_type::suback>;      ///< Answers a `subscribe`.
using unsuback = filter_results<packet_type::unsuback>;  ///< Answers an `unsubscribe`.

/// A sign of life. The codec sends and answers them.
template <packet_type Type>
struct [[gnu::visibility("default")]] ping {
  static constexpr packet_type type = Type;

  bool operator==(const ping&) const = default;
};
using pingreq = ping<packet_type::pingreq>;    ///< From the client.
using pingresp = ping<packet_type::pingresp>;  ///< The server's answer.

/// A packet that is about the connection as a whole.
template <packet_type Type>
struct [[gnu::visibility("default")]] notice {
  static constexpr packet_type type = Type;

  mqtt::reason reason = mqtt::reason::success;
  mqtt::properties properties = {};

  bool operator==(const notice&) const = default;
};
using disconnect = notice<packet_type::disconnect>;  ///< A side's last packet.
using auth = notice<packet_type::auth>;              ///< A step of enhanced authentication.

/// Any one of them, in the order of `packet_type`.
using packet = std::variant<connect, connack, publish, puback, pubrec, pubrel, pubcomp, subscribe, suback,
                            unsubscribe, unsuback, pingreq, pingresp, disconnect, auth>;

}  // namespace sluice::mqtt
