#pragma once

// SOCKS5 (RFC 1928) and its passwords (RFC 1929). Link `sluice::socks`.

#include <sluice/socks/client_codec.hpp>
#include <sluice/socks/client_tunnel.hpp>
#include <sluice/socks/messages.hpp>
#include <sluice/socks/server_codec.hpp>
#include <sluice/socks/udp_packet.hpp>
