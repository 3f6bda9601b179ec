// The ways in which a stream ends, from the protocol's side and from the channel's.

#include "http2/stream.hpp"

namespace sluice::http2::detail {

stream::stream(connection& owner, side ours, std::int32_t id) : id_(id), connection_(&owner), side_(ours) {
  owner.add(*this);
  if (id != 0) nghttp2_session_set_stream_user_data(owner.session(), id, this);
}

stream::~stream() {
  if (connection_ == nullptr) return;
  if (!is_over_) reset(reset_code::internal_error);  // Its channel could not be made.
  connection_->window_reserve += window_growth_;
  connection_->remove(*this);
}

void stream::leave_protocol() noexcept {
  is_over_ = true;
  owner().unframed -= unframed_.size();
  owner().note_over();
}

void stream::reset(reset_code code) noexcept {
  if (id_ != 0 && !owner().has_ended()) {
    nghttp2_session_set_stream_user_data(owner().session(), id_, nullptr);
    // Without the frame, nghttp2 would go on asking this object for data.
    if (nghttp2_submit_rst_stream(owner().session(), NGHTTP2_FLAG_NONE, id_, std::to_underlying(code)) != 0)
      std::terminate();
  }
  leave_protocol();
}

void stream::cut(const error& cause) {
  nghttp2_session_set_stream_user_data(owner().session(), id_, nullptr);
  leave_protocol();
  end(std::unexpected(cause));
}

void stream::abandon(const error& cause, reset_code code) {
  if (is_over_) return;
  reset(code);
  end(std::unexpected(cause));
}

void stream::finish() {
  leave_protocol();
  end({});
}

/// A client still gets what came before a failure. A server has no use for that, and its route must stop.
void stream::end(const result<void>& outcome) {
  if (owns_itself_) return delete this;
  if (is_closed_) return link_.finish_close(outcome);
  if (!outcome && side_ == side::server) return link_.abort(outcome.error());
  held_ && !held_->awaits_tunnel ? (void)held_->outcome.emplace(outcome) : conclude(outcome);
}

void stream::conclude(const result<void>& outcome) {
  outcome ? link_.end_input() : link_.fail(outcome.error());
}

void stream::send_fin() noexcept {
  if (is_over_) return;
  if (is_tunnel_) {
    output_ = output::complete;
    wake_provider();
  } else if (output_ == output::head) {
    link_.fail(reset_error(reset_code::cancel, "the stream was closed unused"));
  } else if (output_ != output::complete) {
    link_.fail(error(errc::truncated, "close", "a body has had no http::body_end"));
  } else if (side_ == side::server && !channel().is_open()) {
    owner().has_unwanted_input = stops_input_ = true;
    if (has_sent_end()) note_end_sent();
  }
}

/// The response stands, and the client may stop its request (RFC 9113, section 8.1).
void stream::note_end_sent() {
  if (!stops_input_ || input_ == input::complete) return;
  (void)nghttp2_submit_rst_stream(owner().session(), NGHTTP2_FLAG_NONE, id_, NGHTTP2_NO_ERROR);
  owner().send_soon();
}

reset_code stream::code_for_close() const {
  if (side_ == side::server && has_sent_end() && !is_tunnel_) return reset_code::no_error;
  const result<void> outcome = link_.outcome();
  if (outcome || outcome.error() == errc::aborted) return reset_code::cancel;
  const reset_code code = reset_code_of(outcome.error()).value_or(reset_code::internal_error);
  // These two would have a cut message pass for a whole one, or a request be sent twice.
  const bool misleads =
      code == reset_code::no_error || (code == reset_code::refused_stream && output_ != output::head);
  return misleads ? reset_code::internal_error : code;
}

void stream::close(bool with_reset) noexcept {
  is_closed_ = true;
  on_closed();
  if (!is_over_ && is_tunnel_ && !with_reset) {
    send_fin();
    if (!has_sent_end()) return;  // It goes on when the rest has been framed.
  }
  if (!is_over_) reset(code_for_close());
  link_.finish_close();
}

}  // namespace sluice::http2::detail
