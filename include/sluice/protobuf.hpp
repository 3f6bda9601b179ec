#pragma once

// Streams of Protocol Buffers messages, each behind its length as a varint. Link `sluice::protobuf`, and the
// library that your generated classes need.

#include <sluice/protobuf/codec.hpp>
#include <sluice/protobuf/frame_codec.hpp>
#include <sluice/protobuf/message.hpp>
#include <sluice/protobuf/options.hpp>
