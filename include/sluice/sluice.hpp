#pragma once

// All of the core. The tools for tests are in <sluice/testing/...>.

// IWYU pragma: begin_exports
#include <sluice/base/log.hpp>
#include <sluice/base/subnet.hpp>
#include <sluice/base/text.hpp>
#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/bootstrap/datagram_bootstrap.hpp>
#include <sluice/bootstrap/pool.hpp>
#include <sluice/bootstrap/reconnector.hpp>
#include <sluice/bootstrap/relay.hpp>
#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/codec/delimiter_decoder.hpp>
#include <sluice/codec/encoder.hpp>
#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/codec/length_field_codec.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/message_codec.hpp>
#include <sluice/codec/string_decoder.hpp>
#include <sluice/codec/varint.hpp>
#include <sluice/handler/by_prefix.hpp>
#include <sluice/handler/caller.hpp>
#include <sluice/handler/channel_group.hpp>
#include <sluice/handler/connection_limit.hpp>
#include <sluice/handler/event_logger.hpp>
#include <sluice/handler/held_output.hpp>
#include <sluice/handler/output_watch.hpp>
#include <sluice/handler/packet_capture.hpp>
#include <sluice/handler/rate_limit.hpp>
#include <sluice/handler/sharded.hpp>
#include <sluice/handler/subnet_filter.hpp>
#include <sluice/handler/timeouts.hpp>
#include <sluice/handler/tunnel_handshake.hpp>
#include <sluice/loop/combinators.hpp>
#include <sluice/loop/loop_local.hpp>
#include <sluice/loop/metrics.hpp>
#include <sluice/loop/signal_trap.hpp>
#include <sluice/transport/adoption.hpp>
#include <sluice/transport/dns_resolver.hpp>
#include <sluice/transport/fixed_resolver.hpp>
// IWYU pragma: end_exports
