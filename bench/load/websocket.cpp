#include "load/websocket.hpp"

#include <cstddef>
#include <utility>

#include "load/opening.hpp"
#include "load/response_head.hpp"

namespace bench {
namespace {

// The key and its answer are the example in section 1.3 of RFC 6455.
constexpr std::string_view upgrade_request =
    "GET /ws HTTP/1.1\r\n"
    "Host: localhost\r\n"
    "Upgrade: websocket\r\n"
    "Connection: Upgrade\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
    "Sec-WebSocket-Version: 13\r\n"
    "\r\n";
constexpr std::string_view answer_to_key = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=";

void append_length(std::string& frame, std::size_t length, bool masked) {
  const std::size_t mask_bit = masked ? 0x80 : 0;
  if (length < 126) {
    frame += static_cast<char>(mask_bit | length);
    return;
  }
  const bool fits_16_bits = length <= 0xffff;
  frame += static_cast<char>(mask_bit | (fits_16_bits ? 126 : 127));
  for (int shift = fits_16_bits ? 8 : 56; shift >= 0; shift -= 8) frame += static_cast<char>(length >> shift);
}

}  // namespace

std::string text_frame(std::string_view text, std::optional<masking_key> mask) {
  std::string frame = "\x81";  // The final fragment, of text.
  append_length(frame, text.size(), mask.has_value());
  if (!mask) return frame.append(text);

  frame.append(mask->data(), mask->size());
  for (std::size_t i = 0; i < text.size(); ++i)
    frame += static_cast<char>(text[i] ^ (*mask)[i % mask->size()]);
  return frame;
}

protocol after_upgrade(protocol frames) {
  const auto take_answer = [head = response_head()](std::string_view& received) mutable {
    if (!head.gather(received)) return false;
    head.require(head.has_status("101"), "status 101");
    head.require(head.field("Sec-WebSocket-Accept") == answer_to_key, "the answer to the key");
    return true;
  };
  return [frames = std::move(frames), take_answer] {
    return after_opening(std::string(upgrade_request), take_answer, frames());
  };
}

}  // namespace bench
