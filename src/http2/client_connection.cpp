#include "http2/client_connection.hpp"

#include <algorithm>

#include <sluice/tls/session.hpp>

#include "http2/client_stream.hpp"

namespace sluice::http2::detail {

void client_connection::start() { is_secure_ = ctx().channel().get(tls::negotiated).has_value(); }

void client_connection::end_input() { detach(); }

bool client_connection::takes_streams() const noexcept {
  return connection::takes_streams() && nghttp2_session_check_request_allowed(session()) != 0;
}

bool client_connection::has_room() const noexcept {
  if (!takes_streams()) return false;
  const std::size_t servers = has_peers_settings() ? nghttp2_session_get_remote_settings(
                                                         session(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS)
                                                   : 1;
  return open_streams() < std::min(servers, limits().max_streams);
}

channel client_connection::open_stream(const pipeline_builder& build) {
  if (!takes_streams()) throw reset_error(reset_code::refused_stream, "the connection takes no more streams");
  auto made = std::make_unique<client_stream>(*this);
  const client_stream& opened = *made;
  open_child(ctx(), std::move(made), build);
  return opened.channel();
}

void client_connection::note_request() {
  if (std::exchange(reads_at_request_, reads()) != reads()) unanswered_since_ = ctx().loop().now();
}

void client_connection::note_cancel() {
  constexpr duration suspect_silence = std::chrono::seconds(1);
  if (!is_open() || reads_at_request_ != reads() || ctx().loop().now() - unanswered_since_ < suspect_silence)
    return;
  reads_at_request_.reset();
  promise<duration> answered;
  answered.get_future().on_complete([](const result<duration>& /*ignored*/) {});
  ping(std::move(answered));
}

void client_connection::on_terms_changed() {
  if (on_change) on_change();
}

}  // namespace sluice::http2::detail
