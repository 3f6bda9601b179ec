#pragma once

#include "load/protocol.hpp"
#include "support/tls.hpp"

namespace bench {

/// Speaks `inner` through TLS. The requests of one burst share their records. `client` must outlive the
/// result.
protocol over_tls(protocol inner, const tls_context& client);

}  // namespace bench
