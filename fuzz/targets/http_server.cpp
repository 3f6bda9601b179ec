// A server's codec at any split, and against http-parser, from which it may differ only as is listed here.

#include <http_parser.h>

#include <algorithm>
#include <ranges>

#include <sluice/http.hpp>

#include "harness.hpp"

namespace sluice::fuzz {
namespace {

/// Removes the date, and a 100, which is sent only if the body is late.
struct timing_remover : writer<chain> {
  void on_write(context& ctx, chain output) override {
    std::string text = output.to_string();
    if (const std::size_t at = text.find("Date: "); at != std::string::npos) text.erase(at, 37);
    if (!text.starts_with("HTTP/1.1 100")) ctx.write(text);
  }
};

/// An absolute target replaces `Host`, so that is left out.
std::string describe(const http::field& each) {
  if (equal_ignoring_case(each.name, "Host")) return "";
  return std::string(each.name) + "=" + std::string(http::trim_blanks(each.value)) + "\n";
}

void pass_and_answer(context& ctx, http::request asked) {
  std::string text = std::string(asked.method()) + " " + std::string(asked.target()) + "\n";
  for (const http::field each : asked.headers) text += describe(each);
  for (const http::field each : asked.trailers) text += describe(each);
  ctx.pass(text + asked.body.to_string());
  ctx.write(http::response(404));
}

/// What http-parser makes of the first request in a stream.
struct reference {
  explicit reference(std::string_view stream) : unseen(stream.data()) {
    http_parser parser;
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = this;
    http_parser_settings settings{};
    settings.on_url = call<&reference::add_target>;
    settings.on_header_field = call<&reference::add_name>;
    settings.on_header_value = call<&reference::add_value>;
    settings.on_body = call<&reference::add_body>;
    settings.on_message_complete = [](http_parser* done) {
      http_parser_pause(done, 1);
      return 0;
    };
    size = http_parser_execute(&parser, &settings, stream.data(), stream.size());
    outcome = HTTP_PARSER_ERRNO(&parser);
    method = http_method_str(static_cast<http_method>(parser.method));
    is_old = parser.http_minor == 0;
    framing.append(unseen, std::max(unseen, stream.data() + size));
  }

  template <void (reference::*Take)(std::string_view)>
  static int call(http_parser* parser, const char* data, std::size_t size) {
    (static_cast<reference*>(parser->data)->*Take)({data, size});
    return 0;
  }

  void add_target(std::string_view text) { target = text; }
  void add_name(std::string_view text) { fields.push_back({.name = text, .value = {}}); }
  void add_value(std::string_view text) { fields.back().value = http::trim_blanks(text); }
  void add_body(std::string_view text) {
    body += text;
    framing.append(std::exchange(unseen, text.end()), text.begin()).append("@");
  }

  bool is_whole() const { return outcome == HPE_PAUSED; }

  std::string description() const {
    std::string text = method + " " + std::string(target) + "\n";
    for (const http::field& each : fields) text += describe(each);
    return text + body;
  }

  /// Those in the head.
  results values_of(std::string_view name) const {
    results all;
    const std::string_view head = std::string_view(framing).substr(framing.find_first_not_of("\r\n"));
    auto lines = head.substr(0, head.find("\r\n\r\n")) | std::views::split(std::string_view("\r\n"));
    for (const auto line : lines) {
      const std::string_view text(line.begin(), line.end());
      if (starts_with_ignoring_case(text, std::string(name) + ":"))
        all.emplace_back(http::trim_blanks(text.substr(name.size() + 1)));
    }
    return all;
  }

  const char* unseen;
  std::size_t size;
  http_errno outcome;
  bool is_old;
  std::string method;
  std::string_view target;
  std::vector<http::field> fields;
  std::string body;
  std::string framing;  ///< All that it has read, with "@" for each piece of the body.
};

bool is_plain_line(std::string_view line) {
  const std::size_t colon = line.find(':');
  const bool is_field = colon != std::string_view::npos && http::is_token(line.substr(0, colon));
  const std::string_view size = line.substr(0, line.find(';'));
  const bool is_chunk_size =
      (http::digit_characters | http::character_set("abcdefABCDEF")).contains_all(size) &&
      !line.contains('"') && line.size() < 1023;
  return http::is_field_value(line) && (is_field || is_chunk_size || line == "@");
}

/// The rule by which we refuse what http-parser takes, if there is one.
std::optional<std::string_view> reason_to_refuse(const reference& read) {
  std::string_view rest = read.framing;
  while (rest.starts_with("\r\n")) rest.remove_prefix(2);
  const std::string start = read.method + " " + std::string(read.target) + " HTTP/1.";
  if (!rest.starts_with(start) || !rest.substr(start.size() + 1).starts_with("\r\n"))
    return "RFC 9112, 2.3 and 3: the request line has single spaces, and a version that we speak";
  if (!read.target.starts_with('/') || read.method == "CONNECT" ||
      read.target.find_first_of("\t\f") != std::string_view::npos)
    return "RFC 9112, 3.2: the target has a form that fits the method";
  for (const auto line : rest.substr(start.size() + 3) | std::views::split(std::string_view("\r\n"))) {
    if (!is_plain_line({line.begin(), line.end()}))
      return "RFC 9112, 2.2, 5.1, 5.2 and 7.1: no bare CR or LF, space in a name, folding or malformed chunk";
  }
  const results hosts = read.values_of("Host");
  if (hosts.empty()
          ? !read.is_old
          : hosts.size() > 1 || !(http::letter_characters | http::digit_characters).contains_all(hosts[0]))
    return "RFC 9112, 3.2: there is one Host, and it is valid";
  const results lengths = read.values_of("Content-Length");
  if (lengths.size() > 1 || lengths == results{""}) return "RFC 9110, 8.6: Content-Length is one number";
  const results codings = read.values_of("Transfer-Encoding");
  if (!codings.empty() && (codings != results{"chunked"} || read.is_old || !lengths.empty()))
    return "RFC 9112, 6.1 and 6.3: the coding is just chunked, in HTTP/1.1, with no Content-Length";
  return std::nullopt;
}

/// The rule by which we take what http-parser refuses, if there is one. `stream` starts with that request.
std::optional<std::string_view> reason_to_take(const reference& read, std::string_view stream,
                                               const std::string& ours) {
  const std::string lower = to_lower(ours);
  const char stopped_at = read.size < stream.size() ? stream[read.size] : '\0';
  if (read.outcome == HPE_INVALID_METHOD) return "RFC 9110, 9.1: a method is any token";
  if (read.outcome == HPE_INVALID_URL && ours[ours.find(' ') + 1] != '/')
    return "RFC 3986, 3.1 and 3.2.2: a scheme and a host may have more characters than it knows";
  if (stopped_at == '\t') return "RFC 9110, 5.6.3: a tab is white space too";
  if (lower.contains("\ntransfer-encoding") && read.values_of("Transfer-Encoding").empty())
    return "RFC 9110, 5.1: a name that only starts with Transfer-Encoding is another field's";
  if (read.outcome == HPE_INVALID_TRANSFER_ENCODING && read.framing.find_first_of(",\t") != std::string::npos)
    return "RFC 9110, 5.6.1: a list may have empty items, and tabs around them";
  if (lower.contains("\ncontent-length=") && lower.contains("\ntransfer-encoding="))
    return "RFC 9110, 6.5.1: a trailer frames nothing";
  return std::nullopt;
}

void compare(const testing::decoded_stream& ours) {
  std::string_view rest = ours.stream;
  for (const std::string& request : ours.results) {
    const reference theirs(rest);
    if (!theirs.is_whole()) return check(reason_to_take(theirs, rest, request).has_value());
    check_equal({request}, {theirs.description()});
    rest.remove_prefix(theirs.size);
  }
  if (ours.sent.ends_with("Connection: close\r\n\r\n") &&
      ours.sent.substr(ours.sent.rfind("HTTP/1.1 ")).contains("404"))
    return;
  if (const reference theirs(rest); theirs.is_whole()) {
    check(ours.sent.contains("Connection: close") && reason_to_refuse(theirs).has_value());
  }
}

const target http_server_target([](input& in) {
  const bool has_small_limits = in.ConsumeIntegralInRange(0, 3) == 3;
  http::server_options options{.max_request_line = 1 << 20, .max_head = 1 << 20};
  if (has_small_limits)
    options = {.max_request_line = 14 + draw_limit(in), .max_head = 1 + 8 * draw_limit(in)};
  // A start that is right lets short inputs reach the fields and the chunks.
  const std::string start =
      in.PickValueInArray({"", "GET /", "PUT / HTTP/1.1\r\nHost: a\r\n",
                           "PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"});
  const auto build = [&](pipeline& p) {
    p.add(timing_remover())
        .add(http::server_codec(options))
        .add(http::request_aggregator())
        .add(pass_and_answer);
  };
  const testing::decoded_stream whole =
      testing::fuzz_splits(build, start + in.ConsumeRemainingBytesAsString());
  if (!has_small_limits) compare(whole);
});

}  // namespace
}  // namespace sluice::fuzz
