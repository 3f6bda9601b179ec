#pragma once

// A client's view of a server on an embedded channel. It reads responses by itself, so that no fault of the
// library's writer can be hidden by its reader.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/compression/compressor.hpp>
#include <sluice/compression/decompressor.hpp>
#include <sluice/http/serve.hpp>
#include <sluice/testing/embedded_channel.hpp>

namespace sluice::http::web_test {

struct seen_response {
  std::string operator[](std::string_view name) const { return fields.joined(name).value_or("(none)"); }

  int status = 0;
  headers fields;
  std::string body;
  std::string trailers;
  bool is_whole = false;
};

inline std::string take_line(std::string_view& wire) {
  std::string line(wire.substr(0, wire.find("\r\n")));
  wire.remove_prefix(std::min(wire.size(), line.size() + 2));
  return line;
}

inline void take_chunks(std::string_view& wire, seen_response& seen) {
  while (!wire.empty() && !seen.is_whole) {
    const std::size_t size = std::stoul(take_line(wire), nullptr, 16);
    seen.body += wire.substr(0, size);
    wire.remove_prefix(std::min(wire.size(), size));
    for (std::string line; !(line = take_line(wire)).empty();) seen.trailers += line;
    seen.is_whole = size == 0;
  }
}

inline seen_response take_response(std::string_view& wire, bool is_for_head = false) {
  seen_response seen;
  if (wire.empty()) return seen;
  seen.status = std::stoi(take_line(wire).substr(9));
  for (std::string line; !(line = take_line(wire)).empty();)
    seen.fields.add(line.substr(0, line.find(':')), line.substr(line.find(':') + 1));
  if (is_for_head || seen.status < 200 || seen.status == 204 || seen.status == 304) {
    seen.is_whole = true;
  } else if (seen.fields.contains("Transfer-Encoding")) {
    take_chunks(wire, seen);
  } else {
    const std::size_t size =
        seen.fields.contains("Content-Length") ? std::stoul(seen["Content-Length"]) : wire.size();
    seen.body = wire.substr(0, size);
    wire.remove_prefix(seen.body.size());
    seen.is_whole = seen.body.size() == size;
  }
  return seen;
}

inline seen_response only_response(std::string_view wire, bool is_for_head = false) {
  seen_response seen = take_response(wire, is_for_head);
  EXPECT_EQ(wire, "") << "more follows the response";
  return seen;
}

/// `line` is the method and the target.
inline std::string request_text(std::string_view line, headers fields = {}, std::string_view body = {}) {
  if (!body.empty()) fields.add("Content-Length", std::to_string(body.size()));
  return std::string(line) + " HTTP/1.1\r\nHost: test\r\n" + std::string(fields.text()) + "\r\n" +
         std::string(body);
}

struct visit : testing::embedded_channel {
  using embedded_channel::embedded_channel;
  explicit visit(const router& routes) : embedded_channel(serve(routes)) {}

  seen_response ask(std::string_view line, headers fields = {}, std::string_view body = {}) {
    receive(request_text(line, std::move(fields), body));
    return only_response(sent(), line.starts_with("HEAD"));
  }
};

/// It compresses to about half, and no slice of it is like another.
inline std::string random_digits(std::size_t size) {
  std::minstd_rand dice(static_cast<unsigned>(size));
  std::string text;
  while (text.size() < size) text += std::to_string(dice());
  return text.substr(0, size);
}

inline std::string packed(compression::format kind, std::string_view text) {
  compression::compressor packer(kind, {.level = 3});
  chain out;
  packer.compress(text, out);
  packer.finish(out);
  return out.to_string();
}

/// What can be read of the stream, followed by "(unended)" if it has no trailer.
inline std::string unpacked(compression::format kind, std::string_view input) {
  compression::decompressor unpacker(kind);
  std::string text;
  while (!input.empty() || unpacker.has_more()) {
    const result<bytes> piece = unpacker.decompress(input);
    if (!piece) return piece.error().message();
    text += piece->view();
  }
  return unpacker.is_at_end() ? text : text + "(unended)";
}

}  // namespace sluice::http::web_test
