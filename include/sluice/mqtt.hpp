#pragma once

// MQTT 3.1.1 and 5, for brokers and clients. Link `sluice::mqtt`.

#include <sluice/mqtt/codec.hpp>
#include <sluice/mqtt/packets.hpp>
#include <sluice/mqtt/prepared.hpp>
#include <sluice/mqtt/properties.hpp>
#include <sluice/mqtt/property.hpp>
#include <sluice/mqtt/reason.hpp>
#include <sluice/mqtt/shared_bytes.hpp>
#include <sluice/mqtt/subscription_tree.hpp>
#include <sluice/mqtt/topic.hpp>
#include <sluice/mqtt/wire.hpp>
