#include <sluice/http/client.hpp>

#include "http/client_transfer.hpp"

namespace sluice::http {

using detail::client_transfer;
using detail::client_upload;

client::client(std::shared_ptr<channel_supplier> channels, client_options options)
    : channels_(std::move(channels)), options_(std::make_shared<const client_options>(std::move(options))) {
  const auto refuse = [](std::string_view cause) {
    throw error(std::errc::invalid_argument, "make an HTTP client", cause);
  };
  if (!channels_) refuse("the supplier of its channels is null");
  if (options_->head_timeout <= duration() || options_->stall_timeout <= duration())
    refuse("head_timeout and stall_timeout must be above 0; duration::max() turns one off");
}

future<response> client::send(client_request request) const try {
  client_upload body(std::move(request.body));
  return std::make_shared<client_transfer>(channels_, options_, std::move(request), std::move(body))
      ->launch_whole();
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
  client_upload body(std::move(request.body));
  return std::make_shared<client_transfer>(channels_, options_, std::move(request), std::move(body))
      ->launch_streamed();
} catch (const error& mistake) {
  return failed_future<response_stream>(mistake);
}

client_exchange client::start(client_request request) const try {
  if (client_upload(std::move(request.body)).exists())
    throw error(std::errc::invalid_argument, "start a request", "it has a body already");
  const auto transfer =
      std::make_shared<client_transfer>(channels_, options_, std::move(request), client_upload::written());
  return {.body = transfer->make_writer(), .response = transfer->launch_streamed()};
} catch (const error& mistake) {
  return {.body = {nullptr, promise<void>(nullptr)}, .response = failed_future<response_stream>(mistake)};
}

}  // namespace sluice::http
