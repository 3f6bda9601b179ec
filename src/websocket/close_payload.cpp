#include "websocket/close_payload.hpp"

#include "websocket/frame.hpp"
#include "websocket/utf8.hpp"
#include "websocket/violation.hpp"

namespace sluice::websocket::detail {
namespace {

bool may_be_in_a_frame(std::uint16_t code) noexcept {
  return (code >= close_code::normal && code <= close_code::unsupported_data) ||
         (code >= close_code::invalid_data && code <= close_code::bad_gateway) ||
         (code >= 3000 && code <= 4999);
}

error cannot_close(const close& farewell, std::string_view cause) {
  return {std::errc::invalid_argument, "close a WebSocket with code " + std::to_string(farewell.code), cause};
}

}  // namespace

close decode_close(bytes payload) {
  if (payload.empty()) return {.code = close_code::none};
  if (payload.size() == 1) refuse(close_code::protocol_error, "a close has half a code");
  const auto code = payload.read<std::uint16_t>();
  if (!may_be_in_a_frame(code)) {
    refuse(close_code::protocol_error, "a close has the reserved code " + std::to_string(code));
  }
  if (!is_utf8(payload.view())) refuse(close_code::invalid_data, "a close's reason is not valid UTF-8");
  return {.code = code, .reason = payload.to_string()};
}

bytes encode_close(const close& farewell) {
  if (farewell == close{.code = close_code::none}) return {};
  if (!may_be_in_a_frame(farewell.code)) throw cannot_close(farewell, "that code is reserved");
  if (sizeof farewell.code + farewell.reason.size() > longest_short_payload || !is_utf8(farewell.reason)) {
    throw cannot_close(farewell, "the reason must be at most 123 bytes of UTF-8");
  }
  return std::move(buffer().write<std::uint16_t>(farewell.code).write(farewell.reason));
}

}  // namespace sluice::websocket::detail
