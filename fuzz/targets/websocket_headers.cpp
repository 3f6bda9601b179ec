// The headers of WebSocket's opening handshake. What a server answers to any offer, a client can read.

#include <sluice/websocket.hpp>

#include "harness.hpp"
#include "websocket/extensions.hpp"
#include "websocket/handshake.hpp"

namespace sluice::fuzz::websocket_headers_fuzz {
namespace {

using namespace websocket::detail;
using websocket::deflate_parameters;

const target websocket_headers_target([](input& in) {
  const deflate_parameters wishes{in.ConsumeBool(), in.ConsumeBool(), in.ConsumeIntegralInRange(8, 15),
                                  in.ConsumeIntegralInRange(8, 15)};
  const std::string header = in.ConsumeRemainingBytesAsString();

  const auto answer = answer_extensions(header, wishes);
  if (answer && *answer) {
    const deflate_parameters& agreed = (*answer)->agreed;
    check(accept_extensions((*answer)->header, deflate_parameters()).value() == agreed);
    check(agreed.server_max_window_bits <= wishes.server_max_window_bits);
  }
  if (const auto accepted = accept_extensions(header, wishes); accepted && *accepted) {
    check(answer && *answer);  // A valid answer is a valid offer too.
    check((*accepted)->client_max_window_bits <= wishes.client_max_window_bits);
  }

  const std::vector<std::string> supported{"chat"};
  const bool is_chosen = choose_subprotocol(header, supported).has_value();
  check(!is_chosen || header.contains("chat"));
  check(is_chosen || !accept_subprotocol(header, supported).value_or(std::nullopt));
  check(!is_valid_key(header) || header.size() == 24);
});

}  // namespace
}  // namespace sluice::fuzz::websocket_headers_fuzz
