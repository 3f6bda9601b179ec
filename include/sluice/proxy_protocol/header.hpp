#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/codec/decoder.hpp>

namespace sluice::proxy_protocol {

/// The two formats of a header.
enum class version : std::uint8_t {
  v1 = 1,  ///< A line of text. It carries only the addresses of TCP.
  v2 = 2,  ///< Binary.
};

/// A field that has no member of its own, such as a cloud's. Types 0xe0 to 0xef are for applications.
struct tlv {
  bool operator==(const tlv&) const = default;

  std::uint8_t type = 0;
  std::string value = {};
};

/// What the proxy says of the client's TLS: the field PP2_TYPE_SSL. Empty text is not sent.
struct tls_details {
  /// Ask this, and not `verify_result`, which HAProxy also leaves at 0 for a client that has no certificate.
  bool has_verified_certificate() const noexcept {
    return is_used && (certificate_in_connection || certificate_in_session) && verify_result == 0;
  }

  bool operator==(const tls_details&) const = default;

  bool is_used = true;
  bool certificate_in_connection = false;
  bool certificate_in_session = false;
  std::uint32_t verify_result = 1;

  std::string version = {};
  std::string common_name = {};  ///< Of the client's certificate.
  std::string cipher = {};
  std::string signature_algorithm = {};  ///< Of the proxy's certificate, as is the next.
  std::string key_algorithm = {};
  std::vector<tlv> others = {};
};

/// What a proxy sends before anything else.
struct header {
  /// For relaying a connection that was accepted: its peer is the source.
  static header of(const channel& accepted, proxy_protocol::version in = version::v2) {
    return {.version = in, .source = accepted.remote_address(), .destination = accepted.local_address()};
  }

  bool has_addresses() const noexcept { return source.kind() != address::family::none; }
  bool operator==(const header&) const = default;

  proxy_protocol::version version = version::v2;

  /// The client, and what it connected to. Both are empty if the proxy does not say: LOCAL, UNKNOWN or
  /// UNSPEC. A pair that the version cannot carry is sent as unknown.
  address source = {};
  address destination = {};

  /// Whether the proxy speaks for itself, as in a health check. Such a header holds nothing else. Version 1
  /// can only send it as unknown.
  bool is_local = false;

  /// Whether the addresses are those of datagrams.
  bool is_datagram = false;

  // The rest is only in version 2. Empty text is not sent.

  std::string alpn = {};
  std::string authority = {};  ///< The host name that the client asked for, as by SNI.
  std::string unique_id = {};  ///< At most 128 bytes.
  std::string network_namespace = {};
  std::optional<tls_details> tls = {};
  std::vector<tlv> others = {};

  /// Whether it carries a CRC32C. One that is wrong is an error.
  bool has_checksum = false;
};

/// The limit of a header, unless another is given. The format's own is 65,551 bytes.
inline constexpr std::size_t default_header_limit = std::size_t{16} << 10;

/// Takes a header of either version from the front of `input`, such as that of a datagram. Unless it gives
/// one, it consumes nothing. Input that can no longer become a header is an error at once.
[[nodiscard]] decoded<header> decode(bytes& input, std::size_t max_length = default_header_limit);

/// Throws `std::errc::invalid_argument` if a field is too long, or has no place in this kind of header.
bytes serialize(const header& sent);

}  // namespace sluice::proxy_protocol
