#include <sluice/http/client.hpp>

#include <sluice/base/require.hpp>
#include <sluice/buffer/pooled_memory.hpp>

#include "http/client/client_transfer.hpp"

namespace sluice::http {

using detail::client_transfer;
using detail::client_upload;

client::client(const client_bootstrap& bootstrap, client_options options,
               const connection_options& connections)
    : client(pooled_connections(bootstrap, connections), std::move(options)) {}

client::client(std::shared_ptr<channel_supplier> channels, client_options options) {
  constexpr std::string_view making = "make an HTTP client";
  if (!channels || channels->loop_count() == 0)
    throw error(std::errc::invalid_argument, making, "the supplier of its channels is null, or has no loop");
  checked_timeout(options.head_timeout, "head_timeout", making);
  checked_timeout(options.stall_timeout, "stall_timeout", making);
  checked_timeout(options.continue_timeout, "continue_timeout", making);
  checked_timeout(options.total_timeout, "total_timeout", making);
  std::vector<setting_pointer> all(channels->loop_count());
  for (setting_pointer& each : all) each = std::make_shared<detail::client_setting>(channels, options);
  settings_ = std::make_shared<const std::vector<setting_pointer>>(std::move(all));
}

client client::with_options(client_options options) const {
  return client(settings_->front()->channels, std::move(options));
}

/// Throws if the request cannot be sent.
std::shared_ptr<client_transfer> client::prepare(client_request& request, client_upload body) const {
  result<url> destination = url::parse(request.url);
  if (!destination) throw destination.error();
  const std::vector<setting_pointer>& all = *settings_;
  event_loop& home = all.front()->channels->loop_for(*destination);
  return make_pooled_shared<client_transfer>(all[home.index() % all.size()], home, std::move(*destination),
                                             request, std::move(body));
}

future<response> client::send(client_request request) const try {
  return prepare(request, client_upload(std::move(request.body)))->launch_whole();
} catch (const error& mistake) {
  return failed_future<response>(mistake);
}

future<response> client::post(std::string_view url, std::string_view content_type, request_body body) const
    try {
  return send({"POST", url, {{"Content-Type", content_type}}, std::move(body)});
} catch (const error& mistake) {
  return failed_future<response>(mistake);
}

future<response_stream> client::open(client_request request) const try {
  return prepare(request, client_upload(std::move(request.body)))->launch_streamed();
} catch (const error& mistake) {
  return failed_future<response_stream>(mistake);
}

client_exchange client::start(client_request request) const try {
  if (client_upload(std::move(request.body)).exists())
    throw error(std::errc::invalid_argument, "start a request", "it has a body already");
  const auto transfer = prepare(request, client_upload::written());
  return {.body = transfer->make_writer(), .response = transfer->launch_streamed()};
} catch (const error& mistake) {
  return {.body = {nullptr, promise<void>(nullptr)}, .response = failed_future<response_stream>(mistake)};
}

}  // namespace sluice::http
