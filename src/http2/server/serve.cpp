#include <sluice/http2/serve.hpp>

#include <sluice/handler/by_prefix.hpp>
#include <sluice/http/versions.hpp>
#include <sluice/tls/by_protocol.hpp>
#include <sluice/tls/codec.hpp>

#include "http2/library.hpp"

namespace sluice::http2 {
namespace {

pipeline_builder either_version(pipeline_builder old, pipeline_builder shared,
                                const http::server_options& limits, const options& multiplexing) {
  http::check(limits);
  detail::check(multiplexing, limits.max_head);
  const auto choose = [old, shared](std::string_view first_bytes, bool is_last) -> pipeline_builder {
    constexpr std::string_view preface = "PRI * HTTP/2.0";
    if (first_bytes.empty()) return [](pipeline& idle) { idle.channel().close(); };
    const bool is_preface = first_bytes.starts_with(preface);
    const bool is_clear = is_preface || is_last || !preface.starts_with(first_bytes);
    return is_clear ? pipeline_builder(std::cref(is_preface ? shared : old)) : pipeline_builder();
  };
  const by_prefix by_preface(choose, {.timeout = limits.idle_timeout});
  const pipeline_builder plain = [by_preface](pipeline& handlers) { handlers.add(by_preface); };
  const tls::by_protocol by_alpn({{"h2", shared}, {"http/1.1", old}, {"http/1.0", old}, {"", plain}});
  return [plain, by_alpn](pipeline& handlers) {
    auto* const secure = handlers.find<tls::codec>();
    if (secure == nullptr) return plain(handlers);
    secure->offer({"h2", "http/1.1", "http/1.0"});
    handlers.add(by_alpn);
  };
}

}  // namespace

pipeline_builder serve(const http::router& routes, const http::server_options& limits,
                       const options& multiplexing) {
  const auto shared = [routes, limits, multiplexing](pipeline& handlers) {
    handlers.add(server_codec(routes, limits, multiplexing));
  };
  return either_version(http::serve(routes, limits), shared, limits, multiplexing);
}

pipeline_builder serve(pipeline_builder for_requests, const http::server_options& limits,
                       const options& multiplexing) {
  if (!for_requests) throw error(std::errc::invalid_argument, "serve HTTP", "the builder is empty");
  const auto kept = std::make_shared<const pipeline_builder>(std::move(for_requests));
  const auto old = [kept, limits](pipeline& handlers) { (*kept)(handlers.add(http::server_codec(limits))); };
  const auto shared = [kept, limits, multiplexing](pipeline& handlers) {
    handlers.add(server_codec([kept](pipeline& stream) { (*kept)(stream); }, limits, multiplexing));
  };
  return either_version(old, shared, limits, multiplexing);
}

}  // namespace sluice::http2
