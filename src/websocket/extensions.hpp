#pragma once

// `Sec-WebSocket-Extensions`, of which permessage-deflate (RFC 7692) is the one that is known. Join the lines
// of a repeated header with commas, and give a missing one as empty. Wishes that are out of range throw.

#include <optional>
#include <string>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/websocket/terms.hpp>

namespace sluice::websocket::detail {

struct deflate_answer {
  deflate_parameters agreed;

  /// The value of the server's `Sec-WebSocket-Extensions`.
  std::string header;
};

/// The value of a client's `Sec-WebSocket-Extensions`.
std::string offer_deflate(const deflate_parameters& wishes = {});

/// For a server: takes the first offer of permessage-deflate that is valid, if there is one. It gets its
/// wishes, but for a smaller window of a client that has not said that it can keep to one. A header that
/// breaks the grammar is `errc::malformed`.
result<std::optional<deflate_answer>> answer_extensions(std::string_view offers,
                                                        const deflate_parameters& wishes = {});

/// For a client: what the server has agreed to. `wishes` are those of its offer, if it made one. An answer
/// that does not fit them is `errc::malformed`, and the connection must fail.
result<std::optional<deflate_parameters>> accept_extensions(std::string_view answer,
                                                            const std::optional<deflate_parameters>& wishes);

}  // namespace sluice::websocket::detail
