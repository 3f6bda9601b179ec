#pragma once

#include <cstddef>
#include <functional>
#include <random>
#include <string>

#include "load/protocol.hpp"
#include "load/script.hpp"

namespace bench {

/// Exactly `size` bytes of UTF-8, without control characters.
std::string random_text(std::mt19937& random, std::size_t size, const protocol_options& options);

/// A script of exchanges with the sizes that `options` ask for, none of which is below `least_size`.
protocol with_sizes(const protocol_options& options, std::size_t least_size,
                    const std::function<exchange(std::mt19937&, std::size_t size)>& make_exchange);

}  // namespace bench
