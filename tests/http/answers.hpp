#pragma once

// Reads what a server has sent, with none of the library's code.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::test {

inline std::string without_dates(std::string text) {
  constexpr std::string_view start = "\r\nDate: ";
  for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos;) {
    text.erase(at, text.find('\r', at + start.size()) - at);
  }
  return text;
}

/// Moves a body from `rest` to `body`, and returns whether it is whole.
inline bool take_body(std::string_view head, std::string_view& rest, std::string& body) {
  const auto take = [&](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  };
  constexpr std::string_view length_field = "\r\nContent-Length: ";
  if (const std::size_t at = head.find(length_field); at != std::string_view::npos) {
    const std::size_t length = std::stoul(std::string(head.substr(at + length_field.size())));
    body = take(length);
    return body.size() == length;
  }
  if (!head.contains("\r\nTransfer-Encoding: chunked")) return true;
  while (rest.contains('\n')) {
    const std::size_t size = std::stoul(std::string(take(rest.find('\n') + 1)), nullptr, 16);
    body += take(size);
    if (take(2) != "\r\n") return false;
    if (size == 0) return true;
  }
  return false;
}

/// Each as its status and its body, such as "200 hello". The last may end in "...", if it is not whole. It
/// knows no HEAD, no trailers, and no body that ends with the connection.
inline std::vector<std::string> answers_in(std::string_view rest) {
  std::vector<std::string> all;
  while (!rest.empty()) {
    const std::size_t head_size = rest.find("\r\n\r\n");
    if (head_size == std::string_view::npos) {
      all.emplace_back("...");
      break;
    }
    const std::string_view head = rest.substr(0, head_size);
    rest.remove_prefix(head_size + 4);
    std::string body;
    const bool is_whole = take_body(head, rest, body);
    all.emplace_back(head.starts_with("HTTP/1.1 ") ? head.substr(9, 3) : head);
    all.back().append(body.empty() ? "" : " ").append(body).append(is_whole ? "" : "...");
    if (!is_whole) break;
  }
  return all;
}

}  // namespace sluice::test
