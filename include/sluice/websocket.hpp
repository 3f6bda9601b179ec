#pragma once

// WebSocket (RFC 6455) and its compression (RFC 7692). Link `sluice::websocket`.

#include <sluice/websocket/accept.hpp>
#include <sluice/websocket/byte_stream.hpp>
#include <sluice/websocket/codec.hpp>
#include <sluice/websocket/connect.hpp>
#include <sluice/websocket/control.hpp>
#include <sluice/websocket/message.hpp>
#include <sluice/websocket/options.hpp>
#include <sluice/websocket/prepared.hpp>
#include <sluice/websocket/terms.hpp>
