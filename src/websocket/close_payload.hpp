#pragma once

#include <sluice/buffer/bytes.hpp>
#include <sluice/websocket/control.hpp>

namespace sluice::websocket::detail {

/// Throws a `violation` if it is not valid.
close decode_close(bytes payload);

/// Throws `std::errc::invalid_argument` if it may not be sent.
bytes encode_close(const close& farewell);

}  // namespace sluice::websocket::detail
