#include "socks/wire.hpp"

#include <utility>

#include <sluice/transport/resolver.hpp>

namespace sluice::socks::wire {
namespace {

using byte = std::uint8_t;

constexpr byte version = 5;
constexpr byte login_version = 1;
constexpr std::size_t port_size = 2;

/// The version, a command or a code, and a reserved byte.
constexpr std::size_t before_address = 3;

enum class address_type : byte { ipv4 = 1, name = 3, ipv6 = 4 };

void expect_version(const bytes& input, byte expected) {
  if (!input.empty() && input.peek<byte>() != expected)
    throw error(errc::malformed, "",
                expected == version ? "the peer does not speak SOCKS5" : "no login follows");
}

/// Where a field ends that has its length in front, if it is whole.
std::optional<std::size_t> end_of_counted(const bytes& input, std::size_t start) {
  if (input.size() <= start) return std::nullopt;
  const std::size_t end = start + 1 + input.peek<byte>(start);
  return end <= input.size() ? std::optional(end) : std::nullopt;
}

std::string take_counted(bytes& input) { return input.read_string(input.read<byte>()); }

byte count_of(std::size_t size, std::string_view what) {
  if (std::in_range<byte>(size)) return static_cast<byte>(size);
  throw error(std::errc::invalid_argument, "SOCKS5", std::string(what) + " is over 255 bytes");
}

void write_counted(buffer& out, std::string_view text, std::string_view what) {
  out.write<byte>(count_of(text.size(), what)).write(text);
}

buffer starting_with(byte first, byte second) {
  buffer out;
  out.write<byte>(first).write<byte>(second);
  return out;
}

bool has_endpoint(
    const bytes& input, std::size_t start,
    std::error_code if_unknown = std::make_error_code(std::errc::address_family_not_supported)) {
  if (input.size() <= start) return false;
  std::optional<std::size_t> end;
  switch (address_type{input.peek<byte>(start)}) {
    case address_type::ipv4: end = start + 1 + 4; break;
    case address_type::ipv6: end = start + 1 + 16; break;
    case address_type::name: end = end_of_counted(input, start + 1); break;
    default: throw error(if_unknown, "", "the type of the address is unknown");
  }
  return end && *end + port_size <= input.size();
}

template <std::size_t Size>
endpoint take_ip(bytes& input) {
  std::array<byte, Size> ip{};
  for (byte& each : ip) each = input.read<byte>();
  return endpoint(address(ip, input.read<std::uint16_t>()));
}

/// `endpoint::parse` is lenient with what people type. A peer must not get to name an interface, or have
/// blanks dropped.
std::optional<endpoint> host_named(std::string_view name, std::uint16_t port) {
  const bool is_plain = std::ranges::all_of(name, [](char each) { return each > ' ' && each != '%'; });
  if (name.empty() || !is_plain) return std::nullopt;
  result<endpoint> parsed = endpoint::parse(name, port);
  return parsed ? std::optional(std::move(*parsed)) : std::nullopt;
}

/// For one that is whole. It gives nothing for a name that is not valid.
std::optional<endpoint> take_whole_endpoint(bytes& input) {
  const address_type type{input.read<byte>()};
  if (type != address_type::name) return type == address_type::ipv4 ? take_ip<4>(input) : take_ip<16>(input);
  const std::string name = take_counted(input);
  return host_named(name, input.read<std::uint16_t>());
}

buffer with_endpoint(byte command_or_code, const endpoint& where) {
  buffer out = starting_with(version, command_or_code);
  write_endpoint(out.write<byte>(0), where);
  return out;
}

}  // namespace

std::optional<greeting> take_greeting(bytes& input) {
  expect_version(input, version);
  if (!end_of_counted(input, 1)) return std::nullopt;
  input.skip(1);
  greeting offer;
  offer.methods.resize(input.read<byte>());
  for (method& each : offer.methods) each = method{input.read<byte>()};
  return offer;
}

std::optional<method_choice> take_method_choice(bytes& input) {
  expect_version(input, version);
  if (input.size() < 2) return std::nullopt;
  return method_choice{method{input.take(2).peek<byte>(1)}};
}

std::optional<login> take_login(bytes& input) {
  expect_version(input, login_version);
  const std::optional<std::size_t> user_end = end_of_counted(input, 1);
  if (!user_end || !end_of_counted(input, *user_end)) return std::nullopt;
  input.skip(1);
  std::string user = take_counted(input);
  return login{.user = std::move(user), .password = take_counted(input)};
}

std::optional<login_verdict> take_login_verdict(bytes& input) {
  // Some servers put the protocol's version here, and not that of the login.
  if (!input.empty() && input.peek<byte>() != login_version) expect_version(input, version);
  if (input.size() < 2) return std::nullopt;
  return login_verdict{input.take(2).peek<byte>(1) == 0};
}

std::optional<endpoint> take_endpoint(bytes& input) {
  if (!has_endpoint(input, 0)) return std::nullopt;
  std::optional<endpoint> where = take_whole_endpoint(input);
  if (!where) throw error(no_such_name, "", "the name is not that of a host");
  return where;
}

std::optional<request> take_request(bytes& input) {
  expect_version(input, version);
  if (!has_endpoint(input, before_address)) return std::nullopt;
  const command asked{input.take(before_address).peek<byte>(1)};
  return request{.command = asked, .destination = *take_endpoint(input)};
}

std::optional<reply_code> peek_reply_code(const bytes& input) {
  expect_version(input, version);
  return input.size() < 2 ? std::nullopt : std::optional(reply_code{input.peek<byte>(1)});
}

std::optional<reply> take_reply(bytes& input) {
  const std::optional<reply_code> code = peek_reply_code(input);
  if (!has_endpoint(input, before_address, errc::malformed)) return std::nullopt;
  input.skip(before_address);
  reply answer{.code = *code};
  if (std::optional<endpoint> bound = take_whole_endpoint(input)) answer.bound = std::move(*bound);
  return answer;
}

buffer encode(const greeting& offer) {
  buffer out = starting_with(version, count_of(offer.methods.size(), "the list of methods"));
  for (const method each : offer.methods) out.write<byte>(std::to_underlying(each));
  return out;
}

buffer encode(method_choice choice) { return starting_with(version, std::to_underlying(choice.method)); }

buffer encode(const login& credentials) {
  buffer out;
  write_counted(out.write<byte>(login_version), credentials.user, "the user's name");
  write_counted(out, credentials.password, "the password");
  return out;
}

buffer encode(login_verdict verdict) { return starting_with(login_version, verdict.is_accepted ? 0 : 1); }
buffer encode(const request& asked) {
  return with_endpoint(std::to_underlying(asked.command), asked.destination);
}
buffer encode(const reply& answer) { return with_endpoint(std::to_underlying(answer.code), answer.bound); }

void write_endpoint(buffer& out, const endpoint& where) {
  if (where.has_name()) {
    write_counted(out.write<byte>(std::to_underlying(address_type::name)), where.name(), "the name");
  } else if (const address& literal = where.literal(); literal.is_ip()) {
    const auto type = literal.kind() == address::family::ipv4 ? address_type::ipv4 : address_type::ipv6;
    out.write<byte>(std::to_underlying(type)).write(std::as_bytes(literal.ip()));
  } else {
    throw error(std::errc::invalid_argument, "SOCKS5", where.to_string() + " is no name or IP address");
  }
  out.write<std::uint16_t>(where.port());
}

}  // namespace sluice::socks::wire
