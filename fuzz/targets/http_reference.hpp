#pragma once

// http-parser, as the second opinion of the targets for both codecs.

#include <http_parser.h>

#include <algorithm>
#include <ranges>

#include <sluice/http/field_syntax.hpp>

#include "harness.hpp"

namespace sluice::fuzz {

/// What http-parser makes of the first message in a stream that ends with a FIN.
struct reference {
  struct field {
    std::string name;
    std::string value;
  };

  /// A request, unless there is the method that the stream answers.
  explicit reference(std::string_view stream, std::string_view answered = {})
      : unseen(stream.data()), method(answered) {
    http_parser parser;
    http_parser_init(&parser, answered.empty() ? HTTP_REQUEST : HTTP_RESPONSE);
    parser.data = this;
    http_parser_settings settings{};
    settings.on_url = call<&reference::add_target>;
    settings.on_header_field = call<&reference::add_name>;
    settings.on_header_value = call<&reference::add_value>;
    settings.on_body = call<&reference::add_body>;
    settings.on_headers_complete = [](http_parser* at) {
      return at->type == HTTP_RESPONSE && static_cast<reference*>(at->data)->lacks_body(at->status_code) ? 1
                                                                                                         : 0;
    };
    settings.on_message_complete = [](http_parser* done) {
      http_parser_pause(done, 1);
      return 0;
    };
    size = http_parser_execute(&parser, &settings, stream.data(), stream.size());
    if (HTTP_PARSER_ERRNO(&parser) == HPE_OK && !answered.empty())
      http_parser_execute(&parser, &settings, nullptr, 0);
    outcome = HTTP_PARSER_ERRNO(&parser);
    if (answered.empty()) method = http_method_str(static_cast<http_method>(parser.method));
    status = parser.status_code;
    is_old = parser.http_minor == 0;
    framing.append(unseen, std::max(unseen, stream.data() + size));
  }

  /// It leaves the first two rules of RFC 9112, 6.3 to its caller.
  bool lacks_body(unsigned code) const {
    return method == "HEAD" || code < 200 || code == 204 || code == 304 ||
           (method == "CONNECT" && code < 300);
  }

  template <void (reference::*Take)(std::string_view)>
  static int call(http_parser* parser, const char* data, std::size_t size) {
    (static_cast<reference*>(parser->data)->*Take)({data, size});
    return 0;
  }

  void add_target(std::string_view text) { target = text; }
  void add_name(std::string_view text) { fields.push_back({.name = std::string(text), .value = {}}); }
  void add_value(std::string_view text) { fields.back().value += text; }
  void add_body(std::string_view text) {
    body += text;
    framing.append(std::exchange(unseen, text.end()), text.begin()).append("@");
  }

  bool is_whole() const { return outcome == HPE_PAUSED; }

  /// The lines up to the first empty one, without their endings.
  std::vector<std::string_view> head_lines() const {
    std::vector<std::string_view> lines;
    const std::size_t start = std::min(framing.find_first_not_of("\r\n"), framing.size());
    for (const auto each : std::string_view(framing).substr(start) | std::views::split('\n')) {
      std::string_view line(each.begin(), each.end());
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (line.empty()) break;
      lines.push_back(line);
    }
    return lines;
  }

  /// Those in the head.
  results values_of(std::string_view name) const {
    results all;
    for (const std::string_view line : head_lines()) {
      if (starts_with_ignoring_case(line, std::string(name) + ":"))
        all.emplace_back(http::trim_blanks(line.substr(name.size() + 1)));
    }
    return all;
  }

  const char* unseen;
  std::string method;
  std::size_t size;
  http_errno outcome;
  unsigned status;
  bool is_old;
  std::string_view target;
  std::vector<field> fields;
  std::string body;
  std::string framing;  ///< All that it has read, with "@" for each piece of the body.
};

inline bool is_field_line(std::string_view line) {
  const std::size_t colon = line.find(':');
  return colon != 0 && colon != std::string_view::npos &&
         http::token_characters.contains_all(line.substr(0, colon)) &&
         http::field_value_characters.contains_all(line);
}

/// Whether every line ends with CRLF, and is a field, a chunk's size or a chunk's data.
inline bool has_only_plain_lines(std::string_view text) {
  return std::ranges::all_of(text | std::views::split(std::string_view("\r\n")), [](const auto each) {
    const std::string_view line(each.begin(), each.end());
    const std::string_view size = line.substr(0, line.find(';'));
    const bool is_chunk_size =
        (http::digit_characters | http::character_set("abcdefABCDEF")).contains_all(size) &&
        http::field_value_characters.contains_all(line) && !line.contains('"') && line.size() < 1023;
    return is_field_line(line) || is_chunk_size || line == "@";
  });
}

/// The rule by which we refuse a message's framing that http-parser takes, if there is one.
inline std::optional<std::string_view> reason_to_refuse_framing(const reference& read) {
  const results lengths = read.values_of("Content-Length");
  if (lengths.size() > 1 || lengths == results{""}) return "RFC 9110, 8.6: Content-Length is one number";
  const results codings = read.values_of("Transfer-Encoding");
  if (!codings.empty() && (codings != results{"chunked"} || read.is_old || !lengths.empty()))
    return "RFC 9112, 6.1 and 6.3: the coding is just chunked, in HTTP/1.1, with no Content-Length";
  return std::nullopt;
}

/// The rule by which we take fields that http-parser refuses, if there is one. `stream` starts with that
/// message, and `ours` has a line "name=value" for each field.
inline std::optional<std::string_view> reason_to_take_fields(const reference& read, std::string_view stream,
                                                             const std::string& ours) {
  const std::string lower = to_lower(ours);
  if (stream.substr(read.size).starts_with('\t')) return "RFC 9110, 5.6.3: a tab is white space too";
  if (lower.contains("\ntransfer-encoding") && read.values_of("Transfer-Encoding").empty())
    return "RFC 9110, 5.1: a name that only starts with Transfer-Encoding is another field's";
  if (read.outcome == HPE_INVALID_TRANSFER_ENCODING && read.framing.find_first_of(",\t") != std::string::npos)
    return "RFC 9110, 5.6.1: a list may have empty items, and tabs around them";
  if (lower.contains("\ncontent-length=") && lower.contains("\ntransfer-encoding="))
    return "RFC 9110, 6.5.1: a trailer frames nothing";
  return std::nullopt;
}

}  // namespace sluice::fuzz
