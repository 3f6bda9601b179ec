#include "http2/server/server_connection.hpp"

#include <algorithm>

#include "http2/server/server_stream.hpp"

namespace sluice::http2::detail {

server_connection::server_connection(http::stream_router routes, const http::server_options& timeouts,
                                     const options& limits)
    : server_connection(routes.builder(), timeouts, limits) {
  routes_ = std::move(routes);
}

server_connection::server_connection(pipeline_builder for_streams, const http::server_options& timeouts,
                                     const options& limits)
    : connection(side::server, limits, timeouts.max_head),
      for_streams_(std::move(for_streams)),
      timeouts_(timeouts),
      allowed_resets_(static_cast<double>(limits.reset_burst)) {
  http::check(timeouts);
  if (!for_streams_)
    throw error(std::errc::invalid_argument, "make an HTTP/2 codec", "it has no builder for its streams");
}

void server_connection::start() {
  idle_since_ = ctx().loop().now();
  check_time();
}

void server_connection::on_new_stream(std::int32_t id, bool ends_stream) {
  head_clock_.note_progress();
  idle_clock_.note_progress();
  // nghttp2 goes by a GOAWAY only once that has been sent, and reads on when a handler has ended the
  // connection.
  if (!has_accepted(id) || (!ctx().may_deliver() && !ctx().channel().is_open())) return;
  // Channels that outlast their streams may hold input, and nghttp2 does not count them.
  if (channels_ / 2 >= limits().max_streams) [[unlikely]] {
    check(nghttp2_submit_rst_stream(session(), NGHTTP2_FLAG_NONE, id, NGHTTP2_REFUSED_STREAM));
    return on_peers_reset();
  }
  if (const std::optional<error> objection = incoming().objection_to_request(timeouts_.max_request_line)) {
    return open_channel(std::make_unique<server_stream>(*this, id, incoming(), ends_stream), {})
        .refuse_unseen(*objection);
  }
  if (routes_ && ends_stream && incoming().method() != "CONNECT") return route_first(id);
  auto made = std::make_unique<server_stream>(*this, id, incoming(), ends_stream);
  http::request_head head = incoming().take_request();
  made->prepare_for(head);
  open_channel(std::move(made), for_streams_).pass(std::move(head));
}

/// A channel's life costs more than all the rest that we do for a small request.
void server_connection::route_first(std::int32_t id) {
  routed_id_ = id;
  auto later = routes_->answer_or_route(ctx(), http::request(incoming().take_request()), *this);
  if (!later || has_ended()) return;
  open_channel(std::make_unique<server_stream>(*this, id, incoming(), true), for_streams_)
      .pass(std::move(*later));
}

void server_connection::on_answer(http::response&& whole) {
  if (has_ended()) return;  // The route has aborted it.
  auto made = std::make_unique<server_stream>(*this, routed_id_, incoming(), true);
  try {
    if (whole.streamed) made->read_ahead(whole);
    if (server_stream::goes_at_once(whole)) [[likely]] {
      made->write(whole);
      return stream::keep_until_over(std::move(made));
    }
  } catch (...) {
    return open_channel(std::move(made), for_streams_)
        .report(error::from_current_exception("write a response"));
  }
  open_channel(std::move(made), for_streams_).channel().write(std::move(whole));
}

server_stream& server_connection::open_channel(std::unique_ptr<server_stream> made,
                                               const pipeline_builder& build) {
  server_stream& opened = *made;
  ++channels_;
  open_child(ctx(), std::move(made), build);
  return opened;
}

void server_connection::on_peers_reset() {
  const time_point now = ctx().loop().now();
  const double earned = std::chrono::duration<double>(now - std::exchange(last_reset_, now)).count() *
                        static_cast<double>(limits().resets_per_second);
  allowed_resets_ = std::min(allowed_resets_ + earned, static_cast<double>(limits().reset_burst)) - 1;
  if (allowed_resets_ < 0) stop_taking_streams(NGHTTP2_ENHANCE_YOUR_CALM, "too many resets");
}

/// While it has to wait anyway, it also takes the requests that are on their way (RFC 9113, section 6.8).
void server_connection::go_away() {
  if (!takes_streams() || std::exchange(has_given_notice_, true)) return;
  stop_if_quiet();
  if (!takes_streams()) return;
  check(nghttp2_submit_shutdown_notice(session()));
  send_soon();
}

/// In a shutdown, a client that was busy a moment ago may have a request on the way. The answer to the ping
/// ends the wait for it, and the grace is for a client that is not reading.
void server_connection::stop_if_quiet() {
  if (!takes_streams() || open_streams() != 0) return;
  const duration left = ctx().grace_left(idle_since_);
  if (!is_draining_server() || left <= duration()) return stop_taking_streams(NGHTTP2_NO_ERROR);
  ctx().schedule(left, [this, began = idle_since_] {
    if (idle_since_ == began) stop_if_quiet();
  });
}

/// Not earlier, since a ping overtakes other frames in nghttp2's queues.
void server_connection::on_goaway_sent() {
  if (takes_streams()) notice_ping_ = queue_ping();
}

void server_connection::on_ping_answered(std::uint64_t number) {
  if (number == notice_ping_) stop_taking_streams(NGHTTP2_NO_ERROR);
}

void server_connection::on_stream_over() {
  idle_clock_.note_progress();
  if (open_streams() != 0) return;
  idle_since_ = ctx().loop().now();
  if (has_given_notice_) stop_if_quiet();
}

void server_connection::end_input() {
  if (!is_open()) return;
  outlast_input();
  for_each_stream([](stream& each) { static_cast<server_stream&>(each).note_connections_end(); });
  probe(std::chrono::milliseconds(100));
}

/// Only a write shows whether the client has just ended its output, or has gone. These writes must end, since
/// the channel takes them for the progress of its work.
void server_connection::probe(duration delay) {
  if (delay > std::chrono::seconds(5)) return;
  ctx().schedule(delay, [this, delay] {
    if (!is_open()) return;
    if (ctx().is_writable()) queue_ping();
    probe(2 * delay);
  });
}

void server_connection::check_time() {
  if (!is_open()) return;
  const time_point now = ctx().loop().now();
  const duration shortest =
      std::min({timeouts_.head_timeout, timeouts_.idle_timeout, timeouts_.stall_timeout});
  ctx().schedule(shortest / 4, [this] { check_time(); });

  const bool is_reading = ctx().may_deliver();
  bool has_frames = false;
  for_each_stream([&](const stream& each) { has_frames |= each.has_frame(); });
  const bool awaits_window = has_frames && nghttp2_session_get_remote_window_size(session()) <= 0;
  if (std::exchange(framed_at_last_look_, framed) != framed) window_clock_.note_progress();
  if (socket_watch_.stalled_for(ctx().channel(), now) >= timeouts_.stall_timeout ||
      window_clock_.has_run_out(is_reading && awaits_window, now, timeouts_.stall_timeout)) {
    return abort(error(std::errc::timed_out, "send a response", "the client has stopped reading"));
  }
  const bool awaits_head = !has_peers_settings() || is_amid_fields();
  if (head_clock_.has_run_out(is_reading && awaits_head, now, timeouts_.head_timeout))
    return terminate(NGHTTP2_ENHANCE_YOUR_CALM, "the head has taken too long");
  const bool is_idle = open_streams() == 0 && !socket_watch_.saw_output();
  if (idle_clock_.has_run_out(is_reading && is_idle, now, timeouts_.idle_timeout)) return go_away();
  for_each_stream([&](stream& each) {
    static_cast<server_stream&>(each).check_time(is_reading, now, timeouts_.stall_timeout);
  });
}

}  // namespace sluice::http2::detail
