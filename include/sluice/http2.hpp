#pragma once

// All of `sluice::http2`, and `sluice::http`, whose messages it carries.

// IWYU pragma: begin_exports
#include <sluice/http.hpp>
#include <sluice/http2/client.hpp>
#include <sluice/http2/codec.hpp>
#include <sluice/http2/options.hpp>
#include <sluice/http2/resets.hpp>
#include <sluice/http2/serve.hpp>
// IWYU pragma: end_exports
