#include "mqtt/packet_reader.hpp"

#include <sluice/mqtt/wire.hpp>

namespace sluice::mqtt {
namespace detail {
namespace {

version read_version(field_reader& in) {
  const bool is_mqtt = in.read_field() == protocol_name;
  const version level{in.read<std::uint8_t>()};
  expect(is_mqtt && (level == version::v3_1_1 || level == version::v5), reason::unsupported_protocol_version,
         "the version is neither 3.1.1 nor 5");
  return level;
}

void read_body(field_reader& in, version spoken, connect& request) {
  request.version = read_version(in);
  const unsigned flags = in.read<std::uint8_t>();
  expect(!has_flag(flags, connect_bit::reserved), reason::malformed_packet, "a reserved flag is set");
  request.clean_start = has_flag(flags, connect_bit::clean_start);
  request.keep_alive = in.read<std::uint16_t>();
  property_block::read(in, spoken, request.properties);
  request.client_id = in.read_field();

  publish will{.qos = two_bits<qos>(flags, connect_bit::will_qos),
               .retain = has_flag(flags, connect_bit::will_retain)};
  if (has_flag(flags, connect_bit::will)) {
    property_block::read(in, spoken, will.properties);
    will.topic = in.share(in.read_field());
    will.payload = in.share(in.read_field());
    request.will = std::move(will);
  } else {
    expect(will == publish(), reason::malformed_packet, "there are flags for a will but no will");
  }
  if (has_flag(flags, connect_bit::user_name)) request.user_name = in.read_field();
  if (has_flag(flags, connect_bit::password)) request.password = in.read_field();
}

void read_body(field_reader& in, version spoken, connack& answer) {
  const auto flags = in.read<std::uint8_t>();
  expect(flags <= 1, reason::malformed_packet, "a reserved flag is set");
  answer.session_present = flags == 1;
  const auto code = in.read<std::uint8_t>();
  // A server that has only 3.1.1 refuses a client of 5 in its own way.
  const bool is_old = spoken != version::v5 || (code == 1 && in.empty());
  answer.reason = is_old ? reason_for_return_code(code) : reason{code};
  if (!is_old) property_block::read(in, spoken, answer.properties);
}

/// Both may be left out at the end of a packet.
void read_reason_and_properties(field_reader& in, version spoken, auto& into) {
  if (spoken != version::v5) return;
  if (!in.empty()) into.reason = reason{in.read<std::uint8_t>()};
  if (!in.empty()) property_block::read(in, spoken, into.properties);
}

template <packet_type Type>
void read_body(field_reader& in, version spoken, delivery_step<Type>& step) {
  step.id = in.read<std::uint16_t>();
  read_reason_and_properties(in, spoken, step);
}

template <packet_type Type>
void read_body(field_reader& in, version spoken, notice<Type>& any) {
  read_reason_and_properties(in, spoken, any);
}

void read_id_and_properties(field_reader& in, version spoken, auto& into) {
  into.id = in.read<std::uint16_t>();
  property_block::read(in, spoken, into.properties);
}

void read_body(field_reader& in, version spoken, subscribe& request) {
  read_id_and_properties(in, spoken, request);
  while (!in.empty()) {
    const std::string_view filter = in.read_field();
    const unsigned flags = in.read<std::uint8_t>();
    expect(two_bits<unsigned>(flags, subscription_bit::reserved) == 0, reason::malformed_packet,
           "a reserved flag is set");
    request.subscriptions.push_back(
        {.filter = std::string(filter),
         .qos = two_bits<qos>(flags, subscription_bit::qos),
         .no_local = has_flag(flags, subscription_bit::no_local),
         .retain_as_published = has_flag(flags, subscription_bit::as_published),
         .retain_handling = two_bits<retain_handling>(flags, subscription_bit::handling)});
    check_filter_count(request.subscriptions.size());
  }
}

void read_body(field_reader& in, version spoken, unsubscribe& request) {
  read_id_and_properties(in, spoken, request);
  while (!in.empty()) {
    request.filters.emplace_back(in.read_field());
    check_filter_count(request.filters.size());
  }
}

template <packet_type Type>
void read_body(field_reader& in, version spoken, filter_results<Type>& answer) {
  read_id_and_properties(in, spoken, answer);
  if (Type == packet_type::unsuback && spoken != version::v5) return;
  while (!in.empty()) {
    answer.reasons.push_back(reason{in.read<std::uint8_t>()});
    expect(spoken == version::v5 || answer.reasons.back() <= reason::unspecified_error,
           reason::protocol_error, "3.1.1 has no such return code");
  }
}

template <packet_type Type>
void read_body(field_reader& /*in*/, version /*spoken*/, ping<Type>& /*empty*/) {}

template <class Packet>
packet read_as(const fixed_header& header, field_reader in, version spoken) {
  packet read(std::in_place_type<Packet>);
  if constexpr (std::same_as<Packet, publish>) {
    read = read_publish(header.first_byte, in, spoken);
  } else {
    expect(header.first_byte == first_byte_of(Packet::type), reason::malformed_packet,
           "the header's flags are wrong");
    read_body(in, spoken, std::get<Packet>(read));
    expect(in.empty(), reason::malformed_packet, "the packet is longer than its fields");
    check_any(read, spoken);
  }
  return read;
}

template <class... Packets>
constexpr auto readers_for(std::type_identity<std::variant<Packets...>> /*all*/) {
  return std::array{&read_as<Packets>...};
}

}  // namespace

version version_asked_by(const fixed_header& header, const bytes& input) {
  field_reader in = header.body_in(input, version::v3_1_1);
  return read_version(in);
}

packet read_packet(const fixed_header& header, const bytes& input, version spoken) {
  static constexpr std::array readers = readers_for(std::type_identity<packet>());
  expect(header.type() >= packet_type::connect, reason::malformed_packet, "there is no packet of type 0");
  if (header.type() == packet_type::connect) spoken = version_asked_by(header, input);
  return readers[std::to_underlying(header.type()) - 1U](header, header.body_in(input, spoken), spoken);
}

}  // namespace detail

result<packet> parse(const bytes& whole, version spoken) {
  try {
    detail::expect(!whole.empty(), reason::malformed_packet, "there is no packet");
    const detail::fixed_header header(whole.view());
    detail::expect(header.is_complete() && header.packet_size() == whole.size(), reason::malformed_packet,
                   "the input is not one whole packet");
    return detail::read_packet(header, whole, spoken);
  } catch (const error& failure) {
    return std::unexpected(failure);
  }
}

}  // namespace sluice::mqtt
