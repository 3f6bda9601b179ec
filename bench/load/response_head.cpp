#include "load/response_head.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <stdexcept>

namespace bench {
namespace {

constexpr std::string_view line_end = "\r\n";
constexpr std::string_view head_end = "\r\n\r\n";
constexpr std::size_t max_head_size = 4096;

bool equal_in_any_case(std::string_view left, std::string_view right) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(left, right, {}, lower, lower);
}

}  // namespace

// It goes line by line, so that it never takes a byte of what follows the head.
bool response_head::gather(std::string_view& received) {
  while (!text_.ends_with(head_end)) {
    if (received.empty()) return false;
    const std::size_t size = std::min(received.find('\n'), received.size() - 1) + 1;
    text_ += received.substr(0, size);
    received.remove_prefix(size);
    if (text_.size() > max_head_size) throw std::runtime_error("the server sent a head that does not end");
  }
  return true;
}

bool response_head::has_status(std::string_view code) const {
  return text_.starts_with("HTTP/1.1 " + std::string(code) + ' ');
}

std::optional<std::string_view> response_head::field(std::string_view name) const {
  for (std::string_view rest = text_; rest.contains(head_end);) {
    rest.remove_prefix(rest.find(line_end) + line_end.size());
    std::string_view line = rest.substr(0, rest.find(line_end));
    if (!equal_in_any_case(line.substr(0, line.find(':')), name) || !line.contains(':')) continue;

    line.remove_prefix(name.size() + 1);
    while (line.starts_with(' ')) line.remove_prefix(1);
    return line;
  }
  return std::nullopt;
}

void response_head::require(bool holds, std::string_view expectation) const {
  if (!holds) throw std::runtime_error("expected " + std::string(expectation) + ", but got:\n" + text_);
}

}  // namespace bench
