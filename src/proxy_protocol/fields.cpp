// The TLVs of version 2: a byte of type, two of length, and the value.

#include <algorithm>
#include <array>
#include <bitset>

#include "proxy_protocol/formats.hpp"

namespace sluice::proxy_protocol::detail {
namespace {

constexpr std::size_t field_head_size = 3;
constexpr std::uint8_t checksum_type = 0x03;
constexpr std::uint8_t padding_type = 0x04;
constexpr std::uint8_t tls_type = 0x20;
constexpr std::size_t longest_unique_id = 128;

constexpr unsigned tls_used = 1;
constexpr unsigned tls_certificate_in_connection = 2;
constexpr unsigned tls_certificate_in_session = 4;

/// A field whose value is kept as it is, in a member of its own.
template <class Owner>
struct text_field {
  std::uint8_t type;
  std::string Owner::* member;
};

constexpr std::array<text_field<header>, 4> header_texts{{{0x01, &header::alpn},
                                                          {0x02, &header::authority},
                                                          {0x05, &header::unique_id},
                                                          {0x30, &header::network_namespace}}};
constexpr std::array<text_field<tls_details>, 5> tls_texts{{{0x21, &tls_details::version},
                                                            {0x22, &tls_details::common_name},
                                                            {0x23, &tls_details::cipher},
                                                            {0x24, &tls_details::signature_algorithm},
                                                            {0x25, &tls_details::key_algorithm}}};

/// Null if the type has none.
template <class Owner>
std::string Owner::* member_for(std::uint8_t type) {
  const auto find_in = [type](const auto& texts) {
    const auto found = std::ranges::find(texts, type, &text_field<Owner>::type);
    return found != texts.end() ? found->member : nullptr;
  };
  if constexpr (std::same_as<Owner, header>) {
    return find_in(header_texts);
  } else {
    return find_in(tls_texts);
  }
}

/// Whether a field of this type stays out of `others`.
template <class Owner>
bool is_known(std::uint8_t type) {
  return member_for<Owner>(type) != nullptr ||
         (std::same_as<Owner, header> && (type == checksum_type || type == tls_type));
}

/// `read_special` gets the known fields that are no text.
template <class Owner, class ReadSpecial>
void read_each(bytes fields, Owner& into, ReadSpecial read_special) {
  std::bitset<256> seen;
  while (!fields.empty()) {
    if (fields.size() < field_head_size || fields.size() - field_head_size < fields.peek<std::uint16_t>(1)) {
      throw malformed("a field runs past its end");
    }
    const auto type = fields.read<std::uint8_t>();
    bytes value = fields.take(fields.read<std::uint16_t>());
    if (!is_known<Owner>(type)) {
      if (type != padding_type) into.others.push_back({.type = type, .value = value.to_string()});
      continue;
    }
    // Two receivers might otherwise believe different ones.
    if (seen[type]) throw malformed("it has two fields of type " + std::to_string(type));
    seen[type] = true;
    const auto member = member_for<Owner>(type);
    member != nullptr ? (void)(into.*member = value.to_string()) : read_special(type, std::move(value));
  }
}

tls_details read_tls(bytes value) {
  if (value.size() < 1 + sizeof(std::uint32_t)) throw malformed("its SSL field is too short");
  const unsigned flags = value.read<std::uint8_t>();
  tls_details details{.is_used = (flags & tls_used) != 0,
                      .certificate_in_connection = (flags & tls_certificate_in_connection) != 0,
                      .certificate_in_session = (flags & tls_certificate_in_session) != 0,
                      .verify_result = value.read<std::uint32_t>()};
  read_each(std::move(value), details, [](std::uint8_t /*type*/, const bytes& /*value*/) {});
  return details;
}

void verify_checksum(const bytes& value, const bytes& whole) {
  const auto offset = static_cast<std::size_t>(value.data() - whole.data());
  if (value.size() != sizeof(std::uint32_t) ||
      value.peek<std::uint32_t>() != checksum_of(whole.view(), offset)) {
    throw malformed("its checksum is wrong");
  }
}

/// A value too long for its length makes the whole header too long, which is refused.
void write_field(std::uint8_t type, std::string_view value, buffer& out) {
  out.write<std::uint8_t>(type).write<std::uint16_t>(static_cast<std::uint16_t>(value.size())).write(value);
}

template <class Owner, std::size_t Count>
void write_each(const Owner& from, const std::array<text_field<Owner>, Count>& texts, buffer& out) {
  for (const auto& [type, member] : texts) {
    if (!(from.*member).empty()) write_field(type, from.*member, out);
  }
  for (const auto& [type, value] : from.others) {
    if (is_known<Owner>(type)) throw unwritable("type " + std::to_string(type) + " has a member of its own");
    write_field(type, value, out);
  }
}

void write_tls(const tls_details& details, buffer& out) {
  const unsigned flags = (details.is_used ? tls_used : 0) |
                         (details.certificate_in_connection ? tls_certificate_in_connection : 0) |
                         (details.certificate_in_session ? tls_certificate_in_session : 0);
  buffer value;
  value.write<std::uint8_t>(static_cast<std::uint8_t>(flags)).write<std::uint32_t>(details.verify_result);
  write_each(details, tls_texts, value);
  write_field(tls_type, value.view(), out);
}

}  // namespace

void read_fields(bytes fields, const bytes& whole, header& into) {
  read_each(std::move(fields), into, [&](std::uint8_t type, bytes value) {
    if (type == tls_type) {
      into.tls = read_tls(std::move(value));
    } else {
      verify_checksum(value, whole);
      into.has_checksum = true;
    }
  });
  if (into.unique_id.size() > longest_unique_id) throw malformed("its unique ID is longer than 128 bytes");
}

void write_fields(const header& sent, buffer& out) {
  if (sent.unique_id.size() > longest_unique_id) throw unwritable("its unique ID is longer than 128 bytes");
  write_each(sent, header_texts, out);
  if (sent.tls) write_tls(*sent.tls, out);
  if (sent.has_checksum) write_field(checksum_type, std::string(sizeof(std::uint32_t), '\0'), out);
}

}  // namespace sluice::proxy_protocol::detail
