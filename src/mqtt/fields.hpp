#pragma once

// The data types of a packet (MQTT 5, section 1.5), and its fixed header (section 2.1).

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/codec/varint.hpp>
#include <sluice/mqtt/packets.hpp>

namespace sluice::mqtt::detail {

inline constexpr std::size_t longest_field = 65'535;

// A Variable Byte Integer is a varint within these bounds.
inline constexpr std::size_t largest_integer = 268'435'455;
inline constexpr std::size_t longest_integer = 4;

/// Throws an `error` with that code.
[[noreturn, gnu::cold]] void refuse(reason code, std::string_view cause);

inline void expect(bool holds, reason otherwise, std::string_view cause) {
  if (!holds) [[unlikely]] {
    refuse(otherwise, cause);
  }
}

/// Of a packet with this remaining length.
constexpr std::size_t whole_size(std::size_t body_size) noexcept {
  return 1 + varint_size(body_size) + body_size;
}

constexpr bool is_padded(peeked_varint found) noexcept { return found.size != varint_size(found.value); }

/// Its size is 0 if the input ends inside it.
inline peeked_varint peek_integer(std::string_view input) {
  const peeked_varint found = peek_varint(input, longest_integer);
  expect(found.size != 0 || input.size() < longest_integer, reason::malformed_packet,
         "a variable-length integer is over 4 bytes");
  return found;
}

void write_integer(buffer& out, std::size_t value);

/// Text or binary data, behind its length.
void write_field(buffer& out, std::string_view field);

constexpr packet_type type_in(unsigned first_byte) noexcept {
  return static_cast<packet_type>(first_byte >> 4);
}

/// For any but a PUBLISH, whose flags are not fixed.
constexpr unsigned first_byte_of(packet_type type) noexcept {
  const bool has_flag =
      type == packet_type::pubrel || type == packet_type::subscribe || type == packet_type::unsubscribe;
  return (unsigned{std::to_underlying(type)} << 4) | (has_flag ? 2U : 0U);
}

/// Takes fields from the front of a part of `source`. Going past its end is a malformed packet.
class field_reader {
 public:
  field_reader(const bytes& source, std::string_view part) noexcept : source_(&source), rest_(part) {}
  explicit field_reader(const bytes& source) noexcept : field_reader(source, source.view()) {}

  bool empty() const noexcept { return rest_.empty(); }
  std::string_view rest() const noexcept { return rest_; }

  std::string_view take(std::size_t count) {
    expect(count <= rest_.size(), reason::malformed_packet, "the packet ends inside a field");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <number T>
  T read() {
    return load_number<T>(&take(sizeof(T)).front(), std::endian::big);
  }

  std::uint32_t read_integer() {
    const peeked_varint found = peek_integer(rest_);
    expect(!is_padded(found), reason::malformed_packet, "a variable-length integer is padded or cut short");
    rest_.remove_prefix(found.size);
    return static_cast<std::uint32_t>(found.value);
  }

  std::string_view read_field() { return take(read<std::uint16_t>()); }

  /// `taken` must have come from this reader.
  bytes share(std::string_view taken) const {
    return source_->slice(static_cast<std::size_t>(taken.data() - source_->data()), taken.size());
  }

 private:
  const bytes* source_;
  std::string_view rest_;
};

}  // namespace sluice::mqtt::detail
