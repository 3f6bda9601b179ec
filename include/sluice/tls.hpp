#pragma once

// TLS for any stream channel, on OpenSSL. Link `sluice::tls`.

#include <sluice/tls/by_protocol.hpp>
#include <sluice/tls/certificate.hpp>
#include <sluice/tls/codec.hpp>
#include <sluice/tls/context.hpp>
#include <sluice/tls/errors.hpp>
#include <sluice/tls/identity.hpp>
#include <sluice/tls/session.hpp>
