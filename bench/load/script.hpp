#pragma once

#include <functional>
#include <random>
#include <span>
#include <string>

#include "load/protocol.hpp"

namespace bench {

struct exchange {
  std::string request;
  std::string reply;

  exchange& operator+=(const exchange& next) {
    request += next.request;
    reply += next.reply;
    return *this;
  }
};

inline constexpr std::size_t usual_script_length = 5;

std::string random_bytes(std::mt19937& random, std::size_t size, int lowest = 0, int highest = 255);

/// A protocol whose replies are known in advance. `make_exchange` is called up front to write a script, of
/// `least_length` exchanges unless they are huge. Conversations go round that script from different places,
/// so sending is a view into it and checking is one comparison for a whole read.
protocol scripted(const std::function<exchange(std::mt19937&)>& make_exchange,
                  std::size_t least_length = usual_script_length);

/// The same, with these exchanges for a script.
protocol scripted(std::span<const exchange> exchanges);

}  // namespace bench
