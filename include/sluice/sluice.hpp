#pragma once

// All of the core. The tools for tests are in <sluice/testing/...>.

// IWYU pragma: begin_exports
#include <sluice/base/log.hpp>
#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/codec/delimiter_decoder.hpp>
#include <sluice/codec/encoder.hpp>
#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/codec/length_field_codec.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/message_codec.hpp>
#include <sluice/codec/string_decoder.hpp>
#include <sluice/handler/caller.hpp>
#include <sluice/loop/combinators.hpp>
#include <sluice/loop/loop_local.hpp>
#include <sluice/loop/signal_trap.hpp>
// IWYU pragma: end_exports
