// The signature, a byte of version and command, a byte of family and socket type, the length of the rest, the
// addresses, and then any fields.

#include <algorithm>
#include <array>
#include <limits>

#include "proxy_protocol/formats.hpp"

namespace sluice::proxy_protocol::detail::v2 {
namespace {

constexpr std::size_t length_offset = 14;
constexpr std::size_t fixed_size = 16;
constexpr std::uint8_t local_command = 0x20;
constexpr std::uint8_t proxy_command = 0x21;

enum wire_family : std::uint8_t { no_family, ipv4, ipv6, unix_socket };
enum wire_type : std::uint8_t { no_type, stream, datagram };

constexpr std::size_t path_size = 108;
constexpr std::array<std::size_t, 4> address_sizes{0, 12, 36, 2 * path_size};

template <std::size_t Size>
void read_ips(bytes& input, header& into) {
  std::array<std::array<std::uint8_t, Size>, 2> ips{};
  for (auto& ip : ips) std::ranges::generate(ip, [&] { return input.read<std::uint8_t>(); });
  into.source = address(ips[0], input.read<std::uint16_t>());
  into.destination = address(ips[1], input.read<std::uint16_t>());
}

address read_path(bytes& input) {
  std::string path = input.read_string(path_size);
  path.resize(path.find_last_not_of('\0') + 1);
  if (path.starts_with('\0')) return address::unix_socket(path.replace(0, 1, "@"));
  return address::unix_socket(path.substr(0, path.find('\0')));
}

void read_addresses(bytes input, unsigned family, header& into) {
  if (family == ipv4) return read_ips<4>(input, into);
  if (family == ipv6) return read_ips<16>(input, into);
  into.source = read_path(input);
  into.destination = read_path(input);
}

wire_family family_of(const header& sent) {
  if (are_both(sent, address::family::ipv4)) return ipv4;
  if (are_both(sent, address::family::unix_socket)) return unix_socket;
  return sent.source.is_ip() && sent.destination.is_ip() ? ipv6 : no_family;
}

void write_path(const address& any, buffer& out) {
  std::string path(any.name());
  if (path.size() > path_size) throw unwritable("a unix socket's name is longer than 108 bytes");
  if (path.starts_with('@')) path.front() = '\0';
  path.resize(path_size);
  out.write(path);
}

void write_addresses(const header& sent, wire_family family, buffer& out) {
  constexpr std::string_view mapped_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
  for (const address& each : {sent.source, sent.destination}) {
    if (family == ipv6 && each.kind() == address::family::ipv4) out.write(mapped_prefix);
    family == unix_socket ? write_path(each, out) : (void)out.write(std::as_bytes(each.ip()));
  }
  if (family == unix_socket) return;
  out.write<std::uint16_t>(sent.source.port()).write<std::uint16_t>(sent.destination.port());
}

}  // namespace

std::size_t measure(const bytes& input) {
  if (input.size() <= signature.size()) return 0;
  const auto command = input.peek<std::uint8_t>(signature.size());
  if (command != local_command && command != proxy_command)
    throw malformed("its version or command is unknown");
  return input.size() < fixed_size ? 0 : fixed_size + input.peek<std::uint16_t>(length_offset);
}

header parse(const bytes& whole) {
  if (whole.peek<std::uint8_t>(signature.size()) == local_command) return {.is_local = true};
  const unsigned protocol = whole.peek<std::uint8_t>(signature.size() + 1);
  const unsigned family = protocol >> 4;
  const unsigned type = protocol & 0xf;
  if (family > unix_socket || type > datagram) throw malformed("its address family or protocol is unknown");
  bytes rest = whole.slice(fixed_size);
  if (rest.size() < address_sizes[family]) throw malformed("it is too short for its addresses");

  header parsed;
  bytes addresses = rest.take(address_sizes[family]);
  if (family != no_family && type != no_type) {
    read_addresses(std::move(addresses), family, parsed);
    parsed.is_datagram = type == datagram;
  }
  read_fields(std::move(rest), whole, parsed);
  return parsed;
}

bytes serialize(const header& sent) {
  const wire_family family = family_of(sent);
  const wire_type type = sent.is_datagram ? datagram : stream;
  buffer out;
  out.write(signature).write<std::uint8_t>(sent.is_local ? local_command : proxy_command);
  out.write<std::uint8_t>(family == no_family ? 0 : static_cast<std::uint8_t>((family << 4) | type));
  out.write<std::uint16_t>(0);
  if (family != no_family) write_addresses(sent, family, out);
  write_fields(sent, out);

  const std::size_t length = out.size() - fixed_size;
  if (length > std::numeric_limits<std::uint16_t>::max()) throw unwritable("it is longer than 65551 bytes");
  out.set<std::uint16_t>(length_offset, static_cast<std::uint16_t>(length));
  if (sent.has_checksum) {
    const std::size_t offset = out.size() - sizeof(std::uint32_t);
    out.set<std::uint32_t>(offset, checksum_of(out.view(), offset));
  }
  return out;
}

}  // namespace sluice::proxy_protocol::detail::v2
