#include "peers/floor/http2_responder.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "support/nghttp2.hpp"

namespace bench {
namespace {

constexpr std::string_view greeting = "Hello, World!";
constexpr std::string_view greeting_length = "13";

ssize_t copy_greeting(nghttp2_session* /*client*/, std::int32_t /*stream*/, std::uint8_t* output,
                      std::size_t room, std::uint32_t* flags, nghttp2_data_source* /*source*/,
                      void* /*responder*/) {
  if (room < greeting.size()) return NGHTTP2_ERR_CALLBACK_FAILURE;  // The load's windows never close.
  std::ranges::copy(greeting, output);
  *flags |= NGHTTP2_DATA_FLAG_EOF;
  return greeting.size();
}

}  // namespace

std::string_view http2_responder::answer(int socket, std::string_view received) {
  auto found = sessions_.find(socket);
  if (found == sessions_.end()) found = sessions_.emplace(socket, start_session()).first;
  nghttp2_session* const client = found->second.get();

  update_date();
  check_nghttp2(nghttp2_session_mem_recv(client, as_octets(received), received.size()));
  output_.clear();
  const std::uint8_t* piece = nullptr;
  while (const std::size_t size = check_nghttp2(nghttp2_session_mem_send(client, &piece))) {
    output_ += as_text(piece, size);
  }
  return output_;
}

http2_responder::session http2_responder::start_session() {
  nghttp2_session_callbacks* callbacks = nullptr;
  check_nghttp2(nghttp2_session_callbacks_new(&callbacks));
  nghttp2_session_callbacks_set_on_frame_recv_callback(
      callbacks, [](nghttp2_session* client, const nghttp2_frame* frame, void* self) {
        return static_cast<http2_responder*>(self)->respond(client, *frame);
      });
  nghttp2_session* made = nullptr;
  const int result = nghttp2_session_server_new(&made, callbacks, this);
  nghttp2_session_callbacks_del(callbacks);
  check_nghttp2(result);
  session started(made, nghttp2_session_del);

  // Without the tree of priorities, it keeps nothing of a closed stream.
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, 100}, {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}}};
  check_nghttp2(nghttp2_submit_settings(made, NGHTTP2_FLAG_NONE, settings.data(), settings.size()));
  return started;
}

int http2_responder::respond(nghttp2_session* client, const nghttp2_frame& frame) const {
  if (frame.hd.type != NGHTTP2_HEADERS || frame.headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
  const std::array fields{header_field(":status", "200"), header_field("content-type", "text/plain"),
                          header_field("date", date_), header_field("content-length", greeting_length)};
  const nghttp2_data_provider body{.source = {}, .read_callback = copy_greeting};
  return nghttp2_submit_response(client, frame.hd.stream_id, fields.data(), fields.size(), &body);
}

void http2_responder::update_date() {
  const std::time_t now = std::time(nullptr);
  if (now == second_) return;
  second_ = now;
  std::tm parts{};
  std::array<char, 32> text{};
  date_.assign(text.data(),
               std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", ::gmtime_r(&now, &parts)));
}

}  // namespace bench
