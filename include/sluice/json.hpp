#pragma once

// Streams of JSON values. It finds where each begins and ends, and leaves parsing to the library of your
// choice. Link `sluice::json`.

#include <sluice/json/codec.hpp>
#include <sluice/json/options.hpp>
