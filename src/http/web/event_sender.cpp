#include <sluice/http/event_sender.hpp>

#include <exception>

#include <sluice/base/require.hpp>

namespace sluice::http {
namespace {

/// The timer may write while the owner's thread does. That is safe, since the handle never moves, and takes
/// each call to the exchange's own thread.
void send_comments(const std::shared_ptr<exchange>& client, duration period) {
  auto comment = [weak = std::weak_ptr(client), last = completed_future<void>({})]() mutable {
    const std::shared_ptr<exchange> kept = weak.lock();
    // None pile up for a client that does not read.
    if (kept && !kept->done().is_done() && last.is_done()) last = kept->write(format_event_comment());
  };
  const timer alarm = client->channel().loop().schedule_with_fixed_delay(period, period, std::move(comment));
  client->done().on_complete([alarm](const result<void>& /*outcome*/) { alarm.cancel(); });
}

}  // namespace

event_sender::event_sender(exchange client, const event_sender_options& options)
    : client_(std::make_shared<exchange>(std::move(client))) {
  response_head head{.headers = options.headers};
  head.headers.set("Content-Type", event_stream_media_type);
  if (!head.headers.contains("Cache-Control")) head.headers.add("Cache-Control", "no-cache");
  client_->start(std::move(head));
  client_->finish_at_shutdown();
  if (options.keep_alive > duration() && !done().is_done()) send_comments(client_, options.keep_alive);
}

event_sender::~event_sender() {
  if (client_ && std::uncaught_exceptions() == 0) client_->finish();
}

exchange& event_sender::client() const noexcept {
  require(client_ != nullptr, "this http::event_sender was moved from");
  return *client_;
}

}  // namespace sluice::http
