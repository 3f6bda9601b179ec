#include "load/content.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string_view>

namespace bench {
namespace {

constexpr std::size_t length_of_a_mixed_script = 1024;

// The characters of each have 1, 2, 3 and 4 bytes.
constexpr std::array<std::string_view, 4> alphabets = {"etaoin shrdlu,.", "éüñßøдяжλωשع", "日本語中文한글€—ไ",
                                                       "😀🚀🌍𝄞"};

/// Words of all alphabets, and then a character that is not ASCII, if there is room for one.
std::string world_text(std::mt19937& random, std::size_t size) {
  const std::string_view ending = size >= 2 ? "é" : "";
  const std::size_t before_ending = size - ending.size();
  std::string text;
  while (text.size() < before_ending) {
    const std::size_t width = 1 + random() % alphabets.size();
    const std::string_view alphabet = alphabets[width - 1];
    for (auto left = 1 + random() % 8; left > 0 && text.size() + width <= before_ending; --left) {
      text += alphabet.substr(random() % (alphabet.size() / width) * width, width);
    }
  }
  return text.append(ending);
}

/// Each doubling is as likely as any other.
std::size_t log_uniform(std::mt19937& random, std::size_t least, std::size_t most) {
  std::uniform_real_distribution<double> exponent(std::log(least), std::log(most));
  return std::clamp(static_cast<std::size_t>(std::exp(exponent(random))), least, most);
}

}  // namespace

std::string random_text(std::mt19937& random, std::size_t size, const protocol_options& options) {
  return options.non_ascii ? world_text(random, size) : random_bytes(random, size, ' ', '~');
}

protocol with_sizes(const protocol_options& options, std::size_t least_size,
                    const std::function<exchange(std::mt19937&, std::size_t)>& make_exchange) {
  if (options.size < least_size) {
    throw std::invalid_argument("a message takes at least " + std::to_string(least_size) + " bytes");
  }
  const auto make_next = [&](std::mt19937& random) {
    const std::size_t size = options.mixed ? log_uniform(random, least_size, options.size) : options.size;
    exchange made = make_exchange(random, size);
    if (options.echoed) made.reply = made.request;
    return made;
  };
  return options.mixed ? scripted(make_next, length_of_a_mixed_script) : scripted(make_next);
}

}  // namespace bench
