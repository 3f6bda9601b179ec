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

std::string random_bytes(std::mt19937& random, std::size_t size, int lowest = 0, int highest = 255);

/// A protocol whose replies are known in advance. `make_exchange` is called up front to write a script, and
/// must give requests of one size and replies of one size. Conversations go round that script from different
/// places, so sending is a view into it and checking is one comparison for a whole read.
protocol scripted(const std::function<exchange(std::mt19937&)>& make_exchange);

/// The same, with these exchanges for a script.
protocol scripted(std::span<const exchange> exchanges);

}  // namespace bench
