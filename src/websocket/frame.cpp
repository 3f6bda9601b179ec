#include "websocket/frame.hpp"

#include <array>
#include <cstring>

namespace sluice::websocket::detail {

void append_frame(buffer& out, side sender, frame_type type, std::string_view payload) {
  char* const start = out.prepare(longest_header + payload.size()).data();
  char* body = put_header(start, type, payload.size());
  if (sender == side::client) {
    const mask_key key = new_mask_key();
    start[1] = static_cast<char>(static_cast<unsigned char>(start[1]) | masked_bit);
    std::memcpy(body, &key, sizeof key);
    body += sizeof key;
    copy_masked(body, payload, key);
  } else {
    payload.copy(body, payload.size());
  }
  out.commit(static_cast<std::size_t>(body - start) + payload.size());
}

bytes frame_in_one_piece(side sender, frame_type type, std::string_view payload) {
  buffer frame;
  append_frame(frame, sender, type, payload);
  return frame;
}

chain make_frame(side sender, frame_type type, chain payload) {
  if (sender == side::client) return frame_in_one_piece(sender, type, payload.flatten().view());
  std::array<char, longest_header> header{};
  payload.prepend(std::string_view(header.data(), put_header(header.data(), type, payload.size())));
  return payload;
}

}  // namespace sluice::websocket::detail
