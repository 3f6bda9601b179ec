#pragma once

// gzip, zlib, deflate, zstd and brotli, as handlers or with no channel. Link `sluice::compression`.

#include <sluice/compression/codec.hpp>
#include <sluice/compression/compressor.hpp>
#include <sluice/compression/decompressor.hpp>
#include <sluice/compression/format.hpp>
#include <sluice/compression/turn_budget.hpp>
