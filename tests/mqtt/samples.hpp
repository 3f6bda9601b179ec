#pragma once

#include <gmock/gmock.h>

#include <string>

#include <sluice/mqtt.hpp>

namespace sluice::mqtt {

template <class Packet>
  requires std::is_enum_v<decltype(Packet::type)>
std::ostream& operator<<(std::ostream& out, const Packet& shown) {
  try {
    return out << '\n' + hex_dump(serialize(shown, version::v5).view().substr(0, 96));
  } catch (const error& failure) {
    return out << failure.message();
  }
}

}  // namespace sluice::mqtt

namespace sluice::test {

using namespace std::chrono_literals;
namespace property = mqtt::property;
using mqtt::packet;
using mqtt::qos;
using mqtt::reason;
using packets = std::vector<packet>;

inline constexpr mqtt::version v3 = mqtt::version::v3_1_1;
inline constexpr mqtt::version v5 = mqtt::version::v5;

/// Pairs of hexadecimal digits, and 'text' as it is.
inline std::string hex(std::string_view spelt) {
  std::string made;
  for (std::size_t at = 0; at < spelt.size(); ++at) {
    if (spelt[at] == '\'') {
      const std::size_t end = spelt.find('\'', at + 1);
      made += spelt.substr(at + 1, end - at - 1);
      at = end;
    } else if (spelt[at] != ' ') {
      made += static_cast<char>(std::stoi(std::string(spelt.substr(at++, 2)), nullptr, 16));
    }
  }
  return made;
}

inline std::string wire_of(const packets& all, mqtt::version spoken = v5) {
  std::string joined;
  for (const packet& each : all) joined += mqtt::serialize(each, spoken).view();
  return joined;
}

inline bool can_be_written(const packet& any, mqtt::version spoken) try {
  return !mqtt::serialize(any, spoken).empty();
} catch (const error&) {
  return false;
}

inline result<packet> decoded_from(std::string_view wire, mqtt::version spoken = v5) {
  return mqtt::parse(bytes::copy_of(wire), spoken);
}

template <class T>
std::error_code failure_of(const result<T>& outcome) {
  return outcome ? std::error_code() : outcome.error().code();
}

inline std::string name_of_version(const ::testing::TestParamInfo<mqtt::version>& info) {
  return info.param == v5 ? "v5" : "v3_1_1";
}

}  // namespace sluice::test
