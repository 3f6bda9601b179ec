// A connection's input, from bytes to its streams.

#include <cstring>

#include "http2/stream.hpp"

namespace sluice::http2::detail {

const nghttp2_session_callbacks& connection::callbacks() {
  static const nghttp2_session_callbacks* const only = [] {
    nghttp2_session_callbacks* all = nullptr;
    check(nghttp2_session_callbacks_new(&all));
    nghttp2_session_callbacks_set_on_begin_headers_callback(
        all, [](nghttp2_session* /*session*/, const nghttp2_frame* frame, void* listener) {
          connection& self = *static_cast<connection*>(listener);
          self.incoming_.clear();
          self.amid_fields_of_ = frame->hd.stream_id;
          return 0;
        });
    nghttp2_session_callbacks_set_on_header_callback(
        all, [](nghttp2_session* /*session*/, const nghttp2_frame* frame, const std::uint8_t* name,
                std::size_t name_size, const std::uint8_t* value, std::size_t value_size,
                std::uint8_t /*flags*/, void* listener) {
          return guarded(listener, [&](connection& self) {
            return self.on_field(frame->hd.stream_id, text_of(name, name_size), text_of(value, value_size));
          });
        });
    nghttp2_session_callbacks_set_on_frame_recv_callback(
        all, [](nghttp2_session* /*session*/, const nghttp2_frame* frame, void* listener) {
          return guarded(listener, [&](connection& self) { return self.on_frame(*frame), 0; });
        });
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(
        all,
        [](nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, int /*problem*/, void* listener) {
          static_cast<connection*>(listener)->amid_fields_of_ = 0;
          return guarded(listener, [](connection& self) { return self.on_peers_reset(), 0; });
        });
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
        all, [](nghttp2_session* /*session*/, std::uint8_t /*flags*/, std::int32_t id,
                const std::uint8_t* data, std::size_t size, void* listener) {
          return guarded(listener,
                         [&](connection& self) { return self.on_data(id, text_of(data, size)), 0; });
        });
    nghttp2_session_callbacks_set_on_stream_close_callback(
        all, [](nghttp2_session* /*session*/, std::int32_t id, std::uint32_t code, void* listener) {
          return guarded(listener, [&](connection& self) { return self.on_stream_closed(id, code), 0; });
        });
    add_output_callbacks(all);
    return all;
  }();
  return *only;
}

void connection::attach(context& ctx) {
  ctx_ = &ctx;
  try {
    if (&ctx.loop() != &ctx.channel().loop())
      throw error(std::errc::not_supported, "add an HTTP/2 codec", "offload the streams' handlers, not this");
    session_ = make_session(side_, callbacks(), this, limits_, max_head_);
  } catch (...) {
    state_ = state::ended;
    return abort(error::from_current_exception("add an HTTP/2 codec"));
  }
  // A full socket must not keep resets and other streams' input waiting. What that input can queue is
  // bounded.
  ctx.channel().set_pause_when_unwritable(false);
  send_soon();
}

void connection::read(bytes input) {
  if (!is_open()) return;
  ++reads_;
  input_ = std::move(input);
  is_in_library_ = is_send_due_ = true;
  const ssize_t used = nghttp2_session_mem_recv(session(), bytes_of(input_.view()), input_.size());
  is_in_library_ = false;
  is_send_due_ = has_ended();
  input_ = {};
  if (end_of_output_) return finish_close();
  if (!is_open()) return send();
  if (used < 0) return refuse_input(static_cast<int>(used));
  // Heads wait in the same queue.
  if (nghttp2_session_get_outbound_queue_size(session()) > limits_.max_queued_frames + (2 * streams_.size()))
    return refuse_input(NGHTTP2_ERR_FLOODED);
  send();  // Now, so that the next connection of this turn gets these streams' memory while it is in the
           // cache.
}

void connection::refuse_input(int problem) {
  if (problem == NGHTTP2_ERR_CALLBACK_FAILURE) return abort(*cause_);
  const bool is_excess = problem == NGHTTP2_ERR_FLOODED || problem == NGHTTP2_ERR_TOO_MANY_CONTINUATIONS;
  const auto otherwise = problem == NGHTTP2_ERR_NOMEM ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_PROTOCOL_ERROR;
  terminate(is_excess ? NGHTTP2_ENHANCE_YOUR_CALM : otherwise, nghttp2_strerror(problem));
}

int connection::on_field(std::int32_t id, std::string_view name, std::string_view value) {
  incoming_.add(name, value);
  if (!incoming_.is_far_too_large()) [[likely]] {
    return 0;
  }
  amid_fields_of_ = 0;
  check(nghttp2_submit_rst_stream(session(), NGHTTP2_FLAG_NONE, id, NGHTTP2_ENHANCE_YOUR_CALM));
  on_peers_reset();
  return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

void connection::on_frame(const nghttp2_frame& frame) {
  amid_fields_of_ = 0;
  if (has_ended()) return;
  const std::int32_t id = frame.hd.stream_id;
  const bool ends_stream = (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
  if (frame.hd.type == NGHTTP2_HEADERS) {
    if (frame.headers.cat == NGHTTP2_HCAT_REQUEST) return on_new_stream(id, ends_stream);
    if (stream* const target = find(id)) target->receive_fields(incoming_, ends_stream);
  } else if (frame.hd.type == NGHTTP2_DATA) {
    if (stream* const target = ends_stream ? find(id) : nullptr) target->receive_end({});
  } else {
    on_control_frame(frame);
  }
}

void connection::on_control_frame(const nghttp2_frame& frame) {
  const bool is_answer = (frame.hd.flags & NGHTTP2_FLAG_ACK) != 0;
  if (frame.hd.type == NGHTTP2_RST_STREAM) {
    // One that has crossed the stream's end on its way has cost nothing.
    if (stream* const target = find(frame.hd.stream_id)) {
      on_peers_reset();
      target->cut(reset_error(known_code(frame.rst_stream.error_code), "by the peer"));
    }
  } else if (frame.hd.type == NGHTTP2_SETTINGS && !is_answer) {
    has_peers_settings_ = true;
    on_terms_changed();
  } else if (frame.hd.type == NGHTTP2_PING && is_answer) {
    std::uint64_t number = 0;
    std::memcpy(&number, std::data(frame.ping.opaque_data), sizeof number);
    answer_ping(number);
  } else if (frame.hd.type == NGHTTP2_GOAWAY) {
    on_goaway(frame.goaway);
  }
}

void connection::on_goaway(const nghttp2_goaway& frame) {
  constexpr std::size_t longest_reason = 256;
  const std::string_view reason = text_of(frame.opaque_data, std::min(frame.opaque_data_len, longest_reason));
  note_goaway(frame.error_code, reason);
  on_terms_changed();
  ctx_->pass_event(going_away{.code = known_code(frame.error_code), .reason = std::string(reason)});
}

/// The streams' windows bound the memory, so the connection's is given back at once. No reset can leak any.
void connection::on_data(std::int32_t id, std::string_view data) {
  if (has_ended()) return;
  check(nghttp2_session_consume_connection(session(), data.size()));
  if (stream* const target = find(id))
    target->receive(input_.slice(static_cast<std::size_t>(data.data() - input_.data()), data.size()));
}

/// A stream that either side has reset on purpose has let go already.
void connection::on_stream_closed(std::int32_t id, std::uint32_t code) {
  if (id == amid_fields_of_) amid_fields_of_ = 0;  // nghttp2 will not say when they end.
  stream* const target = has_ended() ? nullptr : find(id);
  if (target == nullptr) return;
  if (code == NGHTTP2_NO_ERROR) [[likely]] {
    return target->finish();
  }
  if (code == NGHTTP2_REFUSED_STREAM) {
    return target->cut(reset_error(reset_code::refused_stream, "the connection is going away" +
                                                                   (cause_ ? ": " + cause_->message() : "")));
  }
  on_peers_reset();
  target->cut(reset_error(known_code(code), "the peer has broken its rules"));
}

}  // namespace sluice::http2::detail
