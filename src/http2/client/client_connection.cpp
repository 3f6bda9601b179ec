#include "http2/client/client_connection.hpp"

#include <algorithm>

#include <sluice/tls/codec.hpp>

#include "http2/client/client_stream.hpp"

namespace sluice::http2::detail {

void client_connection::go_away() {
  if (!std::exchange(is_leaving_, true)) note_change();
}

channel client_connection::open_stream(const pipeline_builder& build) {
  return start_stream(build).channel();
}

const client_stream& client_connection::start_stream(const pipeline_builder& build) {
  if (!takes_streams()) throw client_stream::refusal();
  auto made = std::make_unique<client_stream>(*this);
  const client_stream& opened = *made;
  open_child(ctx(), std::move(made), build);
  return opened;
}

bool client_connection::takes_requests() const noexcept {
  return connection::takes_streams() && nghttp2_session_check_request_allowed(session()) != 0;
}

bool client_connection::has_room() const noexcept {
  if (!takes_streams()) return false;
  if (!has_peers_settings()) return open_streams() == 0;
  const std::size_t servers =
      nghttp2_session_get_remote_settings(session(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
  return open_streams() < std::min(servers, limits().max_streams);
}

/// A request may be written before the handshake is done.
std::string_view client_connection::scheme() {
  if (scheme_.empty()) scheme_ = ctx().pipeline().find<tls::codec>() != nullptr ? "https" : "http";
  return scheme_;
}

void client_connection::on_terms_changed() {
  // After a GOAWAY, nghttp2 would keep a request that is over the server's limit until another stream ends.
  if (is_open() && !takes_requests())
    for_each_stream([](stream& each) { static_cast<client_stream&>(each).refuse_if_unsent(); });
  note_change();
}

void client_connection::note_change() {
  if (is_leaving_ && open_streams() == 0) stop_taking_streams(NGHTTP2_NO_ERROR);
  if (on_change) on_change();
}

}  // namespace sluice::http2::detail
