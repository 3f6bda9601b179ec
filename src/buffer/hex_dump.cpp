#include <sluice/buffer/readable.hpp>

#include "base/hex.hpp"

namespace sluice {

std::string hex_dump(std::string_view data) {
  constexpr std::size_t line_length = 16;
  std::string dump;
  for (std::size_t offset = 0; offset < data.size(); offset += line_length) {
    const std::string_view line = data.substr(offset, line_length);
    detail::append_hex(dump, offset, 8);
    for (std::size_t i = 0; i < line_length; ++i) {
      dump += i % 8 == 0 ? "  " : " ";
      if (i < line.size()) {
        detail::append_hex(dump, static_cast<unsigned char>(line[i]), 2);
      } else {
        dump += "  ";
      }
    }
    dump += "  |";
    for (const char byte : line) dump += byte >= ' ' && byte <= '~' ? byte : '.';
    dump += "|\n";
  }
  return dump;
}

}  // namespace sluice
