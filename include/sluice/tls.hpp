#pragma once

// TLS for any stream channel, on OpenSSL. Link `sluice::tls`.

// IWYU pragma: begin_exports
#include <sluice/tls/by_protocol.hpp>
#include <sluice/tls/codec.hpp>
#include <sluice/tls/errors.hpp>
// IWYU pragma: end_exports
