#pragma once

// The values of the opening handshake's headers. Join the lines of a repeated header with commas, and give a
// missing one as empty.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <sluice/base/error.hpp>

namespace sluice::websocket::detail {

/// The value of `Sec-WebSocket-Version`.
inline constexpr std::string_view version = "13";

/// A fresh `Sec-WebSocket-Key`.
std::string make_key();

/// Whether a client's key is 16 bytes in base64.
bool is_valid_key(std::string_view key) noexcept;

/// The `Sec-WebSocket-Accept` that a server sends for this key, and that its client must find.
std::string accept_value(std::string_view key);

/// A client's `Sec-WebSocket-Protocol`. Throws `std::errc::invalid_argument` if a name is not an HTTP token.
std::string offer_subprotocols(std::span<const std::string> wanted);

/// For a server: the first of `supported` that the client's `Sec-WebSocket-Protocol` lists.
std::optional<std::string> choose_subprotocol(std::string_view offer, std::span<const std::string> supported);

/// For a client: what the server's `Sec-WebSocket-Protocol` chose. One that was not wanted is
/// `errc::malformed`.
result<std::optional<std::string>> accept_subprotocol(std::string_view answer,
                                                      std::span<const std::string> wanted);

}  // namespace sluice::websocket::detail
