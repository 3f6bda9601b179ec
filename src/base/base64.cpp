#include <algorithm>
#include <cstddef>

#include <sluice/base/text.hpp>

namespace sluice {

std::string to_base64(std::string_view data) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve((data.size() + 2) / 3 * 4);
  for (std::size_t at = 0; at < data.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, data.size() - at);
    std::size_t group = 0;
    for (std::size_t i = 0; i < count; ++i)
      group |= std::size_t{static_cast<unsigned char>(data[at + i])} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) text += i <= count ? digits[(group >> (18 - 6 * i)) % 64] : '=';
  }
  return text;
}

}  // namespace sluice
