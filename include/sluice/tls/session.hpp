#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sluice/channel/channel.hpp>
#include <sluice/tls/certificate.hpp>

namespace sluice::tls {

/// The versions that are spoken.
enum class version : std::uint8_t { tls_1_2, tls_1_3 };

/// What a handshake has settled. It is an event, which comes just before the later handlers' `on_active`.
struct [[gnu::visibility("default")]] session {
  tls::version version;

  /// The standard name, such as "TLS_AES_128_GCM_SHA256".
  std::string_view cipher;

  /// The one chosen by ALPN, or empty.
  std::string protocol;

  /// The one that the client sent by SNI, in lower case, or empty. It can be any text that a client likes.
  std::string server_name;

  /// A server has one only if it trusts some authority for clients.
  std::optional<certificate> peer;
  bool is_resumed;
};

/// The same, for `channel::get`. It is unset until the handshake is done.
[[gnu::visibility("default")]] inline const attribute<session> negotiated;

}  // namespace sluice::tls
