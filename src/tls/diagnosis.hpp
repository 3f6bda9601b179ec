#pragma once

// Says in plain words why OpenSSL has given up.

#include <string_view>

#include "tls/openssl.hpp"

namespace sluice::tls::detail {

/// For a check of the peer's chain that has just failed.
error explain_bad_certificate(X509_STORE_CTX* chain, std::string_view expected_name);

/// From this thread's queue of errors.
error explain_failure(std::string_view doing);

}  // namespace sluice::tls::detail
