#pragma once

// All of `sluice::http` that a server or a client uses.

// IWYU pragma: begin_exports
#include <sluice/http/aggregator.hpp>
#include <sluice/http/client.hpp>
#include <sluice/http/client_codec.hpp>
#include <sluice/http/client_options.hpp>
#include <sluice/http/client_request.hpp>
#include <sluice/http/client_streams.hpp>
#include <sluice/http/client_tunnel.hpp>
#include <sluice/http/cookie.hpp>
#include <sluice/http/cors.hpp>
#include <sluice/http/date.hpp>
#include <sluice/http/event_sender.hpp>
#include <sluice/http/event_stream.hpp>
#include <sluice/http/exchange.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>
#include <sluice/http/file_root.hpp>
#include <sluice/http/form.hpp>
#include <sluice/http/forward.hpp>
#include <sluice/http/headers.hpp>
#include <sluice/http/media_type.hpp>
#include <sluice/http/messages.hpp>
#include <sluice/http/multipart.hpp>
#include <sluice/http/percent_encoding.hpp>
#include <sluice/http/preconditions.hpp>
#include <sluice/http/range.hpp>
#include <sluice/http/request_data.hpp>
#include <sluice/http/request_decompressor.hpp>
#include <sluice/http/response_compressor.hpp>
#include <sluice/http/route.hpp>
#include <sluice/http/route_handler.hpp>
#include <sluice/http/router.hpp>
#include <sluice/http/serve.hpp>
#include <sluice/http/server_codec.hpp>
#include <sluice/http/static_files.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/url.hpp>
// IWYU pragma: end_exports
