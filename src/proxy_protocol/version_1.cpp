// As in "PROXY TCP4 192.0.2.1 192.0.2.2 56324 443\r\n".

#include <algorithm>
#include <charconv>

#include <sluice/base/text.hpp>

#include "proxy_protocol/formats.hpp"

namespace sluice::proxy_protocol::detail::v1 {
namespace {

constexpr std::size_t longest_line = 107;
constexpr std::string_view ending = "\r\n";

/// Consumes it, with the one space behind it.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

std::uint16_t port_in(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), port);
  if (problem != std::errc() || end != text.end() || (text.starts_with('0') && text != "0")) {
    throw malformed("a port is not a plain number from 0 to 65535");
  }
  return port;
}

/// `address::parse` alone would take all that people type, such as "localhost".
address address_in(std::string_view host, std::uint16_t port, bool is_ipv6) {
  const bool is_plain = std::ranges::all_of(host, [](char each) {
    return (each >= '0' && each <= '9') || each == '.' || each == ':' ||
           (to_lower(each) >= 'a' && to_lower(each) <= 'f');
  });
  if (is_plain && !host.empty() && host.contains(':') == is_ipv6) {
    if (const result<address> parsed = address::parse(host, port)) return *parsed;
  }
  throw malformed(is_ipv6 ? "an address is not one of IPv6" : "an address is not one of IPv4");
}

std::string host_of(const address& any, bool as_ipv6) {
  const std::string host = any.host();
  return (as_ipv6 && any.kind() == address::family::ipv4 ? "::ffff:" : "") + host.substr(0, host.find('%'));
}

}  // namespace

std::size_t measure(std::string_view input) {
  const std::size_t line_feed = input.substr(0, longest_line).find('\n');
  if (line_feed != std::string_view::npos) return line_feed + 1;
  if (input.size() >= longest_line) throw malformed("its line does not end within 107 bytes");
  return 0;
}

header parse(std::string_view line) {
  if (!line.ends_with(ending)) throw malformed("its line ends with a bare LF");
  line = line.substr(signature.size(), line.size() - signature.size() - ending.size());
  const std::string_view protocol = take_word(line);
  if (protocol == "UNKNOWN") return {.version = version::v1};
  if (protocol != "TCP4" && protocol != "TCP6") throw malformed("its protocol is not TCP4, TCP6 or UNKNOWN");

  const std::string_view source = take_word(line);
  const std::string_view destination = take_word(line);
  const std::uint16_t source_port = port_in(take_word(line));
  const std::uint16_t destination_port = port_in(line);
  header whole{.version = version::v1};
  whole.source = address_in(source, source_port, protocol == "TCP6");
  whole.destination = address_in(destination, destination_port, protocol == "TCP6");
  return whole;
}

bytes serialize(const header& sent) {
  std::string line(signature);
  if (sent.source.is_ip() && sent.destination.is_ip() && !sent.is_datagram) {
    const bool as_ipv6 = !are_both(sent, address::family::ipv4);
    line += (as_ipv6 ? "TCP6 " : "TCP4 ") + host_of(sent.source, as_ipv6) + ' ' +
            host_of(sent.destination, as_ipv6) + ' ' + std::to_string(sent.source.port()) + ' ' +
            std::to_string(sent.destination.port());
  } else {
    line += "UNKNOWN";
  }
  return bytes::copy_of(line.append(ending));
}

}  // namespace sluice::proxy_protocol::detail::v1
