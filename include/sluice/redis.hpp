#pragma once

// Redis's protocol, RESP2 and RESP3, for servers and clients. Link `sluice::redis`.

#include <sluice/redis/client.hpp>
#include <sluice/redis/codec.hpp>
#include <sluice/redis/command.hpp>
#include <sluice/redis/command_table.hpp>
#include <sluice/redis/options.hpp>
#include <sluice/redis/push.hpp>
#include <sluice/redis/server_session.hpp>
#include <sluice/redis/value.hpp>
