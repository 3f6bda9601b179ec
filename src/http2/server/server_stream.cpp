#include "http2/server/server_stream.hpp"

#include <sluice/base/log.hpp>
#include <sluice/http/status.hpp>

#include "http2/server/server_connection.hpp"

namespace sluice::http2::detail {

server_stream::server_stream(connection& owner, std::int32_t id, const incoming_fields& head,
                             bool ends_stream)
    : stream(owner, side::server, id), has_priority_(head.has_priority()) {
  input_ = ends_stream ? input::complete : input::body;
  if (head.method() == "HEAD") method_ = "HEAD";
  if (head.method() == "CONNECT") {
    method_ = "CONNECT";
    hold_input();  // What a client sends ahead for a tunnel waits for the answer.
  }
}

void server_stream::prepare_for(http::request_head& head) {
  head.has_body = has_body_end_ = input_ == input::body && method_ != "CONNECT";
  awaits_go_ahead_ = head.has_body && head.expects_continue();
}

void server_stream::receive_fields(incoming_fields& block, bool /*ends_stream*/) {
  http::headers trailers;
  try {
    trailers = block.take_fields();
  } catch (const error& cause) {
    input_ = input::complete;
    return fail_request(cause);
  }
  receive_end(std::move(trailers));
}

bool server_stream::intercept(const any_message& message) {
  // A handler on another thread may not know of the refusal yet.
  if (is_refused_) return true;
  if (auto* const whole = message.get_if<http::response>()) [[likely]] {
    write(*whole);
  } else if (auto* const head = message.get_if<http::response_head>()) {
    write_head(*head, http::known_length(*head), !head->has_body);
  } else if (message.get_if<http::go_ahead>() != nullptr) {
    if (http::response_head interim{.status = 100}; awaits_go_ahead_) write_head(interim, 0, true);
  } else if (const auto* const refused = message.get_if<http::refusal>()) {
    refuse(refused->cause);
  } else if (!intercept_body(message)) {
    return false;
  }
  if (is_last_ && output_ >= output::last_bytes) [[unlikely]] {
    channel().close();
  }
  return true;
}

/// Every answer takes this way, so its steps are inlined.
[[gnu::flatten]] void server_stream::write(http::response& whole) {
  write_head(whole, http::known_length(whole), true);
  if (is_tunnel_ && whole.next_protocol) [[unlikely]] {
    switch_protocol(std::move(*whole.next_protocol));
  }
  if (output_ == output::body && !is_tunnel_)
    write_body(std::move(whole.body), whole.streamed.get(), std::move(whole.trailers));
}

void server_stream::read_ahead(http::response& whole) const {
  const file* const stored = whole.streamed->as_file();
  if (method_ == "HEAD" || whole.status != 200 || (stored != nullptr && stored->size() > least_room)) return;
  while (whole.body.size() <= least_room) {
    bytes piece = whole.streamed->read(least_room + 1 - whole.body.size());
    if (piece.empty()) return whole.streamed.reset();
    whole.body.append(std::move(piece));
  }
}

[[gnu::noinline]] void server_stream::switch_protocol(pipeline_builder&& build) {
  http::start_next_protocol(channel(), std::move(build));
  pipeline& handlers = channel().pipeline();
  if (context* const first = handlers.find_context()) handlers.remove_from(*first);
}

void server_stream::write_head(http::response_head& head, std::optional<std::uint64_t> known, bool is_whole) {
  require_no_head("write a response");
  if (head.status == 101) [[unlikely]] {
    throw error(std::errc::invalid_argument, "switch protocols", "HTTP/2 has no upgrade");
  }
  const http::body_plan plan = http::plan_body(head, known, method_);
  const bool is_interim = head.status < 200;
  const bool opens_tunnel = head.status / 100 == 2 && method_ == "CONNECT";
  const bool ends_stream = is_whole && (!plan.is_sent || known == 0U) && !opens_tunnel;
  if (!is_over()) submit(head, plan.length, is_interim, ends_stream);
  if (is_interim) {
    if (head.status == 100) awaits_go_ahead_ = false;
    return;
  }
  // A client that was not told to go ahead may never end its request.
  is_last_ |= std::exchange(awaits_go_ahead_, false) && !has_received_body() && input_ != input::complete;
  ends_stream ? (void)(output_ = output::complete) : begin_body(opens_tunnel ? http::body_plan() : plan);
  if (method_ == "CONNECT") [[unlikely]] {
    is_last_ = !opens_tunnel;
    if (opens_tunnel) begin_tunnel();
  }
}

void server_stream::submit(const http::response_head& head, std::optional<std::uint64_t> length,
                           bool is_interim, bool ends_stream) {
  outgoing_fields& fields = owner().fields().clear();
  fields.add_status(head.status);
  const outgoing_fields::findings found = fields.add_all(head.headers);
  if (!is_interim && !found.has_date) fields.add_date();
  if (length) fields.add_length(*length);
  fields.check_size();
  nghttp2_session* const session = owner().session();
  const nghttp2_data_provider body = body_provider();
  check(is_interim ? nghttp2_submit_headers(session, NGHTTP2_FLAG_NONE, id_, nullptr, fields.data(),
                                            fields.size(), nullptr)
                   : nghttp2_submit_response(session, id_, fields.data(), fields.size(),
                                             ends_stream ? nullptr : &body));
  head_is_sent_by_ = owner().rounds + 1;
  owner().send_soon();
  is_last_ |= found.says_close && !is_interim;
}

void server_stream::refuse(const error& cause) {
  if (log_enabled(log_level::debug))
    log(log_level::debug, channel().to_string() + ": refused a request: " + cause.message());
  if (output_ == output::head) {
    http::response answer = http::response::for_error(cause);
    write(answer);
    is_refused_ = true;
  } else if (output_ < output::last_bytes) {
    channel().fail(cause);
  }
  is_last_ = true;
}

void server_stream::fail_request(const error& cause) {
  has_body_end_ = false;
  channel().pass_event(http::request_failed{.request = 0, .cause = cause});
  // Past the handlers, whose writes may be waiting for this very client.
  if (channel().is_open()) link_.write(http::refusal{.request = 0, .cause = cause});
}

void server_stream::note_connections_end() {
  if (input_ == input::complete || is_over()) return;
  if (!is_tunnel_ && output_ >= output::last_bytes) return channel().close();
  abandon(error(std::errc::connection_reset, "read a request", "the client has closed the connection"));
}

void server_stream::check_time(bool is_reading, time_point now, duration stall_timeout) {
  if (is_over()) return;
  if (output_clock_.has_run_out(is_reading && awaits_window(), now, stall_timeout))
    return abandon(error(std::errc::timed_out, "send a response", "the client has stopped reading"));
  const bool awaits_body = has_body_end_ && awaits_input() && (!awaits_go_ahead_ || has_received_body());
  if (input_clock_.has_run_out(is_reading && awaits_body, now, stall_timeout))
    fail_request(http::status_error(408, "the body has stalled"));
}

/// By default nghttp2 sends one response after the other, and an endless one would starve the rest.
void server_stream::on_bulk() {
  if (has_priority_) return;
  const nghttp2_extpri taking_turns{.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
  check(nghttp2_session_change_extpri_stream_priority(owner().session(), id_, &taking_turns, 0));
}

void server_stream::on_closed() noexcept {
  if (has_owner()) static_cast<server_connection&>(owner()).note_channel_closed();
}

}  // namespace sluice::http2::detail
