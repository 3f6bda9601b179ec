// A connection's streams, its pings, and the ways in which it ends.

#include <algorithm>

#include <sluice/base/log.hpp>

#include "http2/stream.hpp"

namespace sluice::http2::detail {

connection::connection(side ours, const options& limits, std::size_t max_head)
    : window_reserve(limits.window_reserve),
      side_(ours),
      limits_(limits),
      max_head_(max_head),
      incoming_(max_head) {
  check(limits, max_head);
}

void connection::add(stream& added) {
  added.place = streams_.size();
  streams_.push_back(&added);
  ++open_streams_;
  has_drained_streams_ |= is_draining_server_;
}

void connection::remove(stream& removed) noexcept {
  streams_.back()->place = removed.place;
  streams_[removed.place] = streams_.back();
  streams_.pop_back();
}

void connection::note_over() {
  --open_streams_;
  if (!is_open()) return;
  on_stream_over();
  send_soon();
}

void connection::ping(promise<duration> answered) {
  if (!is_open()) return (void)answered.set_error(end_cause());
  pings_.push_back({.number = queue_ping(), .sent_at = ctx_->loop().now(), .answered = std::move(answered)});
  if (!ping_alarm_.is_pending()) watch_pings();
}

std::uint64_t connection::queue_ping() {
  ++last_ping_;
  check(
      nghttp2_submit_ping(session(), NGHTTP2_FLAG_NONE, reinterpret_cast<const std::uint8_t*>(&last_ping_)));
  send_soon();
  return last_ping_;
}

/// The answer may be behind much other input, and the ping behind much output, so only a standstill counts.
void connection::watch_pings() {
  const channel wire = ctx_->channel();
  const std::uint64_t taken_before = wire.acknowledged_bytes();
  const bool is_behind_output = wire.queued_bytes() != 0 || wire.sent_bytes() != taken_before;
  ping_alarm_ = ctx_->schedule(limits_.ping_timeout, [=, this, reads_before = reads_] {
    if (!is_open()) return;
    const bool has_moved = is_behind_output && wire.acknowledged_bytes() != taken_before;
    if (reads_ != reads_before || has_moved || !ctx_->may_deliver()) return watch_pings();
    abort(error(std::errc::timed_out, "ping", "the peer is silent"));
  });
}

void connection::answer_ping(std::uint64_t number) {
  on_ping_answered(number);
  const auto found = std::ranges::find(pings_, number, &sent_ping::number);
  if (found == pings_.end()) return;
  found->answered.set_value(ctx_->loop().now() - found->sent_at);
  pings_.erase(found);
  if (pings_.empty()) ping_alarm_.cancel();
}

void connection::drain() {
  if (has_ended()) return;
  work_ = ctx_->begin_work();
  is_draining_server_ = side_ == side::server;
  has_drained_streams_ = is_draining_server_ && open_streams_ != 0;
  go_away();
}

/// A shutdown waits only briefly for a quiet peer's FIN. A client that still has its last response to read
/// would then get a reset for its next WINDOW_UPDATE, and might give up on the rest.
void connection::linger() {
  ctx_->schedule(std::chrono::seconds(2), [this, work = std::move(work_)] { ctx_->close(); });
  ctx_->shutdown_output();
}

void connection::outlast_input() {
  has_input_ended_ = true;
  work_ = ctx_->begin_work();
  stop_taking_streams(NGHTTP2_NO_ERROR);
  send_soon();
}

void connection::stop_taking_streams(std::uint32_t code, std::string_view reason) {
  if (!takes_streams()) return;
  last_accepted_ = nghttp2_session_get_last_proc_stream_id(session());
  check(nghttp2_submit_goaway(session(), NGHTTP2_FLAG_NONE, *last_accepted_, code, bytes_of(reason),
                              reason.size()));
  send_soon();
  on_terms_changed();
}

void connection::terminate(std::uint32_t code, std::string_view reason) {
  if (!is_open()) return;
  note_goaway(code, reason);
  state_ = state::broken;
  check(nghttp2_session_terminate_session(session(), code));
  send_soon();
  on_terms_changed();
}

void connection::note_goaway(std::uint32_t code, std::string_view reason) {
  if (code == NGHTTP2_NO_ERROR || cause_) return;
  // For the streams that are cut, which may well have been processed.
  cause_ =
      reset_error(code != NGHTTP2_REFUSED_STREAM ? known_code(code) : reset_code::internal_error, reason);
  if (log_enabled(log_level::debug))
    log(log_level::debug, ctx_->channel().to_string() + ": " + cause_->message());
}

void connection::note_error(const error& failure) {
  if (!cause_) cause_ = failure;
}

void connection::abort(const error& cause) {
  note_error(cause);
  ctx_->pass_error(cause);
  ctx_->abort();
  detach();
}

/// To a stream, the end of its connection is as routine as a reset.
error connection::end_cause() const {
  if (cause_ && *cause_ == std::errc::connection_reset) return *cause_;
  return {std::errc::connection_reset, "HTTP/2", cause_ ? cause_->message() : "the connection has closed"};
}

void connection::cut_streams() {
  if (open_streams_ == 0) return;
  const error cause = end_cause();
  const error unsent = reset_error(reset_code::refused_stream, cause.message());
  for_each_stream([&](stream& each) {
    const bool is_unsent = side_ == side::client && (each.id() == 0 || each.id() > last_sent_request_);
    each.abandon(is_unsent ? unsent : cause);
  });
}

void connection::close(output_mark end) {
  if (state_ >= state::closing) return ctx_->pass_mark(std::move(end));
  state_ = state::closing;
  end_of_output_ = std::move(end);
  // A stream's handler may close the connection from inside a read, where nghttp2 cannot frame.
  if (!is_in_library_) finish_close();
}

void connection::finish_close() {
  frame_output(SIZE_MAX);
  detach();
  ctx_->pass_mark(*std::exchange(end_of_output_, std::nullopt));
}

/// The session stays until the handler is destroyed, since a call into it may be under way.
void connection::detach() {
  if (has_ended()) return;
  state_ = state::ended;
  is_send_due_ = true;
  cut_streams();
  for (stream* const each : std::exchange(streams_, {})) each->forget_connection();
  for (sent_ping& each : std::exchange(pings_, {})) each.answered.set_error(end_cause());
  work_.release();
  on_terms_changed();
}

}  // namespace sluice::http2::detail
