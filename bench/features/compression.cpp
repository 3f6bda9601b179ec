#include <sluice/compression.hpp>

#include <stdexcept>

#include <sluice/http/response_compressor.hpp>
#include <sluice/http/server_codec.hpp>
#include <sluice/websocket/codec.hpp>

#include "features/jobs.hpp"

namespace bench {
namespace {

sluice::compression::format format_named(std::string_view name) {
  using enum sluice::compression::format;
  for (const auto each : {gzip, zstd, brotli}) {
    if (to_string(each) == name) return each;
  }
  throw std::invalid_argument("there is no such format");
}

}  // namespace

/// A message is what one read decompresses to.
void jobs::decompress(pass& run) {
  run.feed([&](sluice::pipeline& p) {
    p.add(sluice::compression::decoder(format_named(run.variant)));
    p.add([&run](sluice::context& /*ctx*/, sluice::bytes piece) { run.seen.sum += piece.size(); });
  });
  run.seen.messages = run.pieces.size();
}

void jobs::compress(pass& run) {
  run.feed([&](sluice::pipeline& p) {
    p.add(sluice::compression::encoder(format_named(run.variant)));
    p.add([&run](sluice::context& ctx, sluice::bytes piece) {
      run.count(piece.size());
      ctx.write(std::move(piece));
    });
  });
}

/// Each piece is the body of a response, and the variant is the coding that its request accepts.
void jobs::http_compression(pass& run) {
  namespace http = sluice::http;
  const std::vector requests(run.pieces.size(), "GET / HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: " +
                                                    std::string(run.variant) + "\r\n\r\n");
  run.feed(requests, [&](sluice::pipeline& p) {
    p.add(http::server_codec()).add(http::response_compressor());
    p.add([&run](sluice::context& ctx, http::request_head /*asked*/) {
      const std::string& body = run.pieces[run.seen.messages];
      run.count(body.size());
      ctx.write(http::response::json(body));
    });
  });
}

void jobs::websocket_deflate(pass& run) {
  namespace websocket = sluice::websocket;
  const bool forgets = run.variant == "no_takeover";
  const websocket::deflate_parameters agreed{.server_no_context_takeover = forgets,
                                             .client_no_context_takeover = forgets};
  run.feed([&](sluice::pipeline& p) {
    p.add(websocket::server_codec({}, agreed));
    p.add([&run](sluice::context& ctx, websocket::message whole) {
      run.count(whole.size());
      ctx.write(std::move(whole));
    });
  });
}

}  // namespace bench
