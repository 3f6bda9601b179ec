// A connection's output, from nghttp2's queues to the channel.

#include "http2/stream.hpp"

namespace sluice::http2::detail {

void connection::add_output_callbacks(nghttp2_session_callbacks* all) {
  nghttp2_session_callbacks_set_send_data_callback(
      all, [](nghttp2_session* /*session*/, nghttp2_frame* /*frame*/, const std::uint8_t* header,
              std::size_t size, nghttp2_data_source* source, void* listener) {
        constexpr std::size_t header_size = 9;
        return guarded(listener, [&](connection& self) {
          return self.on_data_framed(text_of(header, header_size), *static_cast<stream*>(source->ptr), size);
        });
      });
  nghttp2_session_callbacks_set_on_frame_send_callback(
      all, [](nghttp2_session* /*session*/, const nghttp2_frame* frame, void* listener) {
        return guarded(listener, [&](connection& self) { return self.on_frame_sent(*frame), 0; });
      });
}

/// Frames stay with nghttp2 while the socket is full, so that resets and small answers can go ahead of bulk.
void connection::send() {
  is_send_due_ = has_ended();
  if (state_ >= state::closing || (is_open() && !ctx_->is_writable())) return;
  if (is_in_library_) return send_soon();
  // With the frame that passes it, that is under 256 KiB, which one send takes. A little more would cost
  // another.
  constexpr std::size_t most_in_a_turn = std::size_t{239} << 10;
  frame_output(most_in_a_turn);
  if (has_ended()) return;
  if (is_finished()) {
    cut_streams();
    has_drained_streams_ && !has_input_ended_ ? linger() : ctx_->close();
  } else if (nghttp2_session_want_write(session()) != 0 && (ctx_->is_writable() || !is_open())) {
    send_soon();
  }
}

bool connection::is_finished() const noexcept {
  return nghttp2_session_want_write(session()) == 0 &&
         (nghttp2_session_want_read(session()) == 0 || (has_input_ended_ && open_streams_ == 0));
}

void connection::frame_output(std::size_t most) {
  most_output_ = most;
  is_in_library_ = is_send_due_ = true;  // What is queued meanwhile goes with this.
  ssize_t size = 0;
  for (const std::uint8_t* frame = nullptr; !has_ended() && output_.size() < most;) {
    size = nghttp2_session_mem_send(session(), &frame);
    if (size <= 0) break;
    if (constexpr std::size_t usual_turn = 2048; output_.empty()) output_.reserve(usual_turn);
    output_.append(text_of(frame, static_cast<std::size_t>(size)));
  }
  is_in_library_ = false;
  is_send_due_ = has_ended();
  if (nghttp2_session_get_outbound_queue_size(session()) == 0) ++rounds;
  chain framed = std::move(output_);
  if (has_ended()) return;
  if (size < 0) return abort(cause_.value_or(error(std::errc::not_enough_memory, "HTTP/2")));
  if (!framed.empty()) ctx_->write(std::move(framed));
}

int connection::on_data_framed(std::string_view header, stream& source, std::size_t size) {
  if (has_ended()) return NGHTTP2_ERR_WOULDBLOCK;
  output_.append(header);
  source.frame_body(output_, size);
  return output_.size() < most_output_ ? 0 : NGHTTP2_ERR_PAUSE;
}

void connection::on_frame_sent(const nghttp2_frame& frame) {
  if (has_ended()) return;
  if (frame.hd.type == NGHTTP2_GOAWAY) [[unlikely]] {
    note_goaway(frame.goaway.error_code, text_of(frame.goaway.opaque_data, frame.goaway.opaque_data_len));
    return on_goaway_sent();
  }
  if (frame.hd.type > NGHTTP2_HEADERS) return;
  if (side_ == side::client) {
    last_sent_request_ = std::max(last_sent_request_, frame.hd.stream_id);
  } else if ((frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0 && has_unwanted_input) {
    if (stream* const source = find(frame.hd.stream_id)) source->note_end_sent();
  }
}

}  // namespace sluice::http2::detail
