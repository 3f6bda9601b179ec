// A server's codec at any split, and against http-parser, from which it may differ only as is listed here.

#include <sluice/http.hpp>

#include "http_reference.hpp"

namespace sluice::fuzz::http_server_fuzz {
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

std::string describe(const reference& read) {
  std::string text = read.method + " " + std::string(read.target) + "\n";
  for (const auto& [name, value] : read.fields) text += describe({.name = name, .value = value});
  return text + read.body;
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
  if (!has_only_plain_lines(rest.substr(start.size() + 3)))
    return "RFC 9112, 2.2, 5.1, 5.2 and 7.1: no bare CR or LF, space in a name, folding or malformed chunk";
  const results hosts = read.values_of("Host");
  if (hosts.empty()
          ? !read.is_old
          : hosts.size() > 1 || !(http::letter_characters | http::digit_characters).contains_all(hosts[0]))
    return "RFC 9112, 3.2: there is one Host, and it is valid";
  return reason_to_refuse_framing(read);
}

/// The rule by which we take what http-parser refuses, if there is one. `stream` starts with that request.
std::optional<std::string_view> reason_to_take(const reference& read, std::string_view stream,
                                               const std::string& ours) {
  if (read.outcome == HPE_INVALID_METHOD) return "RFC 9110, 9.1: a method is any token";
  if (read.outcome == HPE_INVALID_URL && ours[ours.find(' ') + 1] != '/')
    return "RFC 3986, 3.1 and 3.2.2: a scheme and a host may have more characters than it knows";
  return reason_to_take_fields(read, stream, ours);
}

void compare(const testing::decoded_stream& ours) {
  std::string_view rest = ours.stream;
  for (const std::string& request : ours.results) {
    const reference theirs(rest);
    if (!theirs.is_whole()) return check(reason_to_take(theirs, rest, request).has_value());
    check_equal({request}, {describe(theirs)});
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
}  // namespace sluice::fuzz::http_server_fuzz
