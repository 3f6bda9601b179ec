#include <sluice/websocket/message.hpp>

#include "websocket/utf8.hpp"

namespace sluice::websocket {

message message::text(bytes data) {
  if (!detail::is_utf8(data.view())) throw detail::text_is_not_utf8();
  return {message_kind::text, std::move(data)};
}

}  // namespace sluice::websocket
