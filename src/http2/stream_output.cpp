// A stream's outgoing body, from its channel's queue to DATA frames.

#include <algorithm>

#include "http2/stream.hpp"

namespace sluice::http2::detail {

void stream::require_no_head(std::string_view doing) const {
  if (output_ != output::head) [[unlikely]] {
    throw error(std::errc::invalid_argument, doing, "this stream has had its one");
  }
}

void stream::begin_body(const http::body_plan& plan) {
  output_ = plan.is_sent ? output::body : output::dropped_body;
  length_ = http::length_check(plan.is_sent ? plan.length : std::nullopt);
}

void stream::write_body(bytes&& body, source* rest, http::headers&& trailers) {
  if (!is_small(body, rest, trailers)) return write_in_parts(std::move(body), rest, std::move(trailers));
  output_ = output::complete;
  take_body(std::move(body));
}

[[gnu::noinline]] void stream::write_in_parts(bytes&& body, source* rest, http::headers&& trailers) {
  if (!body.empty()) link_.write(std::move(body));
  if (rest != nullptr) link_.write(std::move(*rest));
  link_.write(http::body_end{std::move(trailers)});
}

bool stream::intercept_body(const any_message& message) {
  auto* const last = message.get_if<http::body_end>();
  if (last == nullptr && message.get_if<chain>() == nullptr && message.get_if<source>() == nullptr)
    return false;
  if (is_tunnel_) return last != nullptr;
  if (output_ != output::body && output_ != output::dropped_body)
    throw error(std::errc::invalid_argument, "write a body", "it must follow a head with has_body");
  if (last == nullptr) return output_ == output::dropped_body;
  end_body(output_ == output::body ? std::move(last->trailers) : http::headers());
  return true;
}

void stream::end_body(http::headers trailers) {
  const std::uint64_t queued = link_.unsent();
  http::length_check whole = length_;
  whole.admit(queued);
  whole.end();
  if (!trailers.empty() && !is_over_) {
    outgoing_fields& fields = owner().fields().clear();
    fields.add_all(trailers);
    fields.check_size();
    if (fields.size() != 0) trailers_ = std::make_unique<http::headers>(std::move(trailers));
  }
  length_ = http::length_check(queued);
  output_ = queued != 0 ? output::last_bytes : output::complete;
  wake_provider();
}

/// The rest stays in the channel's queue, where it counts towards the water marks and the loop's budget.
std::size_t stream::room() const noexcept {
  constexpr std::size_t most_for_a_connection = std::size_t{512} << 10;
  const std::int32_t window = nghttp2_session_get_stream_remote_window_size(owner().session(), id_);
  const std::size_t spare = most_for_a_connection - std::min(owner().unframed, most_for_a_connection);
  const std::size_t most = std::max(
      least_room, std::min(static_cast<std::size_t>(std::max(window, 0)), unframed_.size() + (spare / 2)));
  return most - std::min(most, unframed_.size());
}

std::size_t stream::send(const chain& data) {
  const std::size_t size = is_over_ || wants_room_ ? 0 : std::min(data.size(), room());
  wants_room_ = size < data.size();
  if (size == 0) return 0;
  length_.admit(size);
  if (!is_bulk_ && (wants_room_ || size > least_room)) {
    is_bulk_ = true;
    on_bulk();
  }
  take_body(data.slice(0, size));
  if (output_ == output::last_bytes && !wants_room_) output_ = output::complete;
  wake_provider();
  return size;
}

void stream::take_body(chain&& piece) {
  if (is_over_) return;
  owner().unframed += piece.size();
  unframed_.empty() ? (void)(unframed_ = std::move(piece))
                    : (void)unframed_.append_compactly(std::move(piece));
}

void stream::wake_provider() {
  if (is_over_) return;
  if (std::exchange(is_provider_asleep_, false)) (void)nghttp2_session_resume_data(owner().session(), id_);
  owner().send_soon();
}

nghttp2_data_provider stream::body_provider() noexcept {
  const auto plan = [](nghttp2_session* /*session*/, std::int32_t /*id*/, std::uint8_t* /*payload*/,
                       std::size_t most, std::uint32_t* flags, nghttp2_data_source* source,
                       void* listener) -> ssize_t {
    return connection::guarded(listener, [&](const connection& owner) {
      return owner.has_ended() ? NGHTTP2_ERR_PAUSE
                               : static_cast<stream*>(source->ptr)->plan_frame(most, *flags);
    });
  };
  return {.source = {.ptr = this}, .read_callback = plan};
}

int stream::plan_frame(std::size_t most, std::uint32_t& flags) {
  const bool is_complete = output_ == output::complete;
  if (unframed_.empty() && !is_complete) {
    is_provider_asleep_ = true;
    return NGHTTP2_ERR_DEFERRED;
  }
  const std::size_t size = std::min(most, unframed_.size());
  flags |= NGHTTP2_DATA_FLAG_NO_COPY;
  if (is_complete && size == unframed_.size()) {
    flags |= NGHTTP2_DATA_FLAG_EOF;
    if (trailers_) [[unlikely]] {
      flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
      outgoing_fields& fields = owner().fields().clear();
      fields.add_all(*trailers_);
      check(nghttp2_submit_trailer(owner().session(), id_, fields.data(), fields.size()));
    }
  }
  return static_cast<int>(size);
}

void stream::frame_body(chain& output, std::size_t size) {
  constexpr std::size_t worth_linking = 4096;
  owner().unframed -= size;
  owner().framed += size;
  while (size != 0) {
    const bytes& first = unframed_.part(0);
    const std::size_t share = std::min(size, first.size());
    share < worth_linking ? output.append(first.view().substr(0, share))
                          : output.append(first.slice(0, share));
    unframed_.skip(share);
    size -= share;
  }
  output_clock_.note_progress();
  if (wants_room_ && unframed_.size() < least_room) {
    wants_room_ = false;
    link_.resume_sending();
  }
}

bool stream::has_frame() const noexcept {
  return !is_over_ && (!unframed_.empty() || (output_ == output::complete && !has_sent_end()));
}

bool stream::awaits_window() const noexcept {
  return has_frame() && nghttp2_session_get_stream_remote_window_size(owner().session(), id_) <= 0;
}

bool stream::has_sent_end() const noexcept {
  return nghttp2_session_get_stream_local_close(owner().session(), id_) == 1;
}

std::size_t stream::unacknowledged() const noexcept {
  if (is_over_) return 0;
  return unframed_.size() + (has_frame() || owner().rounds < head_is_sent_by_ ? 1 : 0);
}

}  // namespace sluice::http2::detail
