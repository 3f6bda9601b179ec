#include <sluice/base/subnet.hpp>

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace sluice {
namespace {

unsigned bits_in(const address& any) { return static_cast<unsigned>(8 * any.ip().size()); }

std::array<std::uint8_t, 16> first_bits(const address& any, unsigned count) {
  std::array<std::uint8_t, 16> kept{};
  for (std::size_t index = 0; index < any.ip().size(); ++index) {
    const unsigned here = std::min(count, 8U);
    kept[index] = static_cast<std::uint8_t>(any.ip()[index] & (0xff00U >> here));
    count -= here;
  }
  return kept;
}

/// Of a mask such as "255.255.0.0".
std::optional<unsigned> length_of_mask(std::string_view text) {
  const result<address> mask = address::parse_ip(text);
  if (!mask || mask->kind() != address::family::ipv4) return std::nullopt;
  std::uint32_t bits = 0;
  for (const std::uint8_t byte : mask->ip()) bits = (bits << 8) | byte;
  return std::countl_one(bits) == std::popcount(bits) ? std::optional<unsigned>(std::popcount(bits))
                                                      : std::nullopt;
}

}  // namespace

result<subnet> subnet::parse(std::string_view text) {
  const auto bad = [text](const std::string& cause) {
    return std::unexpected(error(std::errc::invalid_argument, "subnet '" + std::string(text) + "'", cause));
  };
  const std::size_t slash = text.find('/');
  const std::string_view host = detail::trimmed(text.substr(0, slash));
  if (host.contains('%')) return bad("leave out the zone");
  const result<address> first = address::parse_ip(host);
  if (!first) {
    return bad("it must start with a whole IP address and no port, as in 10.0.0.0/8 or 2001:db8::/32");
  }
  if (slash == std::string_view::npos) return subnet(*first, bits_in(*first));

  const unsigned written_bits = host.contains(':') ? 128 : 32;
  const std::string_view suffix = text.substr(slash + 1);
  const bool is_mask = written_bits == 32 && suffix.contains('.');
  const std::optional<unsigned> length =
      is_mask ? length_of_mask(suffix) : detail::parse_number<unsigned>(suffix);
  if (is_mask && !length) return bad("a mask is ones and then zeros, as in 255.255.240.0");

  const unsigned mapping_bits = written_bits - bits_in(*first);
  if (!length || *length < mapping_bits || *length > written_bits) {
    return bad("the prefix length must be from " + std::to_string(mapping_bits) + " to " +
               std::to_string(written_bits));
  }
  const subnet made(*first, *length - mapping_bits);
  if (made.first_ == first_bits(*first, bits_in(*first))) return made;
  return bad("it has bits set behind the prefix; write " + made.to_string() + ", or " + first->host() +
             " for the one address");
}

subnet subnet::parse_or_throw(std::string_view text) {
  const result<subnet> parsed = parse(text);
  if (!parsed) throw parsed.error();
  return *parsed;
}

subnet::subnet(const address& member, unsigned prefix_length)
    : family_(member.kind()), prefix_length_(prefix_length), first_(first_bits(member, prefix_length)) {
  if (member.is_ip() && prefix_length <= bits_in(member)) return;
  throw error(std::errc::invalid_argument, "make a subnet",
              member.to_string() + " has no prefix of " + std::to_string(prefix_length) + " bits");
}

bool subnet::contains(const address& any) const noexcept {
  return any.kind() == family_ && first_bits(any, prefix_length_) == first_;
}

std::string subnet::to_string() const {
  const address first = family_ == address::family::ipv4
                            ? address(std::array{first_[0], first_[1], first_[2], first_[3]}, 0)
                            : address(first_, 0);
  return first.host() + "/" + std::to_string(prefix_length_);
}

}  // namespace sluice
