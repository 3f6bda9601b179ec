#pragma once

#include "load/protocol.hpp"

/// Commands in RESP2, with values of `options.size` random bytes.
namespace bench::redis {

/// Each connection stores 2,000 keys of its own as it opens, and then goes round them in another order.
protocol get(const protocol_options& options);
protocol set(const protocol_options& options);

protocol echo(const protocol_options& options);

}  // namespace bench::redis
