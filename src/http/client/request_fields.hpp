#pragma once

// Fields that the client and the tunnel both add to a request.

#include <string>
#include <string_view>

#include <sluice/http/headers.hpp>

namespace sluice::http::detail {

/// The same fields, behind a `Host` if they have none.
headers with_host(std::string_view authority, const headers& given);

/// The value of `Authorization` or `Proxy-Authorization` (RFC 7617). Throws for what the other side would
/// read as another user or password, and shows neither.
std::string basic_credentials(const std::string& user, const std::string& password);

}  // namespace sluice::http::detail
