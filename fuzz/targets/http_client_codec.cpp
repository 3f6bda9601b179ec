// A client's codec at any split, and against http-parser, from which it may differ only as is listed here.

#include <sluice/http/client_codec.hpp>

#include "http_reference.hpp"

namespace sluice::fuzz::http_client_codec_fuzz {
namespace {

/// Without blanks, since a fold may become any number of spaces (RFC 9112, 5.2).
std::string describe(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=" + std::string(value) + "\n";
  std::erase_if(text, http::is_blank);
  return text;
}

std::string describe(const http::headers& fields) {
  std::string text;
  for (const http::field each : fields) text += describe(each.name, each.value);
  return text;
}

std::string describe(const reference& read) {
  std::string text = "whole " + std::to_string(read.status) + "\n";
  for (const auto& [name, value] : read.fields) text += describe(name, value);
  return text + read.body;
}

/// Passes on each head as it came, and each response once it is whole.
struct response_printer final : reader<http::response_head&&, bytes, http::body_end> {
  void on_read(context& ctx, http::response_head&& head) override {
    check(!std::exchange(is_in_body, head.has_body));
    ctx.pass((head.status < 200 ? "interim " : "final ") + std::string(head.headers.text()));
    start = "whole " + std::to_string(head.status) + "\n" + describe(head.headers);
    if (!head.has_body) ctx.pass(std::exchange(start, {}));
  }
  void on_read(context& /*ctx*/, bytes piece) override {
    check(is_in_body);
    body += piece.view();
  }
  void on_read(context& ctx, http::body_end end) override {
    check(std::exchange(is_in_body, false));
    ctx.pass(start + describe(end.trailers) + std::exchange(body, {}));
  }

  std::string start;
  std::string body;
  bool is_in_body = false;
};

bool is_status_line(std::string_view line) {
  constexpr std::string_view shape = "HTTP/1.0 000";
  const auto fits = [](char wanted, char found) {
    return wanted == '0' ? http::digit_characters.contains(found) : found == wanted;
  };
  return std::ranges::equal(shape, line.substr(0, shape.size()), fits) && line[9] != '0' &&
         (line.size() == shape.size() || line[shape.size()] == ' ') &&
         http::field_value_characters.contains_all(line);
}

/// A fold behind one of these could change what the codec has taken from it.
bool is_read_by_the_codec(std::string_view line) {
  const auto is_named = [&](std::string_view name) { return starts_with_ignoring_case(line, name); };
  return std::ranges::any_of(std::array{"Content-Length:", "Transfer-Encoding:", "Connection:", "Upgrade:"},
                             is_named);
}

/// The rule by which we refuse what http-parser takes, if there is one.
std::optional<std::string_view> reason_to_refuse(const reference& read) {
  std::string_view rest = read.framing;
  while (rest.starts_with("\r\n")) rest.remove_prefix(2);
  const std::vector<std::string_view> lines = read.head_lines();
  if (!rest.starts_with("HTTP") || !is_status_line(lines.front()))
    return "RFC 9112, 2.3 and 4: the status line is a version that we speak, a space and three digits";
  if (read.status == 101) return "RFC 9110, 7.8: a server switches only to a protocol that was asked for";
  bool may_fold = false;
  for (const std::string_view line : lines | std::views::drop(1)) {
    if (may_fold && http::is_blank(line.front()) && http::field_value_characters.contains_all(line)) continue;
    if (!is_field_line(line))
      return "RFC 9112, 2.2, 5.1 and 11.1: no bare CR, space in a name, or fold that could move the "
             "message's end";
    may_fold = !is_read_by_the_codec(line);
  }
  rest = std::string_view(read.framing)
             .substr(static_cast<std::size_t>(lines.back().end() - read.framing.data()));
  for (int count = 0; count < 2; ++count) rest.remove_prefix(std::min(rest.find('\n') + 1, rest.size()));
  if (!has_only_plain_lines(rest)) return "RFC 9112, 7.1: chunks and trailers are well formed, with CRLF";
  return reason_to_refuse_framing(read);
}

/// The rule by which we take what http-parser refuses, if there is one. `stream` starts with that response.
std::optional<std::string_view> reason_to_take(const reference& read, std::string_view stream,
                                               const std::string& ours) {
  if (read.outcome == HPE_UNEXPECTED_CONTENT_LENGTH && !read.values_of("Content-Length").empty())
    return "RFC 9110, 8.6: a length may be repeated; RFC 9112, 6.3: without a body, no field frames anything";
  return reason_to_take_fields(read, stream, ours);
}

/// RFC 9112, 9.3. Nothing that follows is read.
bool may_be_last(const reference& read) {
  const auto says_close = [](const std::string& list) { return to_lower(list).contains("close"); };
  return read.is_old || std::ranges::any_of(read.values_of("Connection"), says_close);
}

void compare(const testing::decoded_stream& ours, std::span<const http::request_head> asked) {
  std::string_view rest = ours.stream;
  for (const std::string& response : ours.results) {
    if (!response.starts_with("whole ")) continue;
    check(!asked.empty());
    const reference theirs(rest, asked.front().method());
    if (!theirs.is_whole()) return check(reason_to_take(theirs, rest, response).has_value());
    check_equal({response}, {describe(theirs)});
    rest.remove_prefix(theirs.size);
    if (theirs.status < 200) continue;
    if (may_be_last(theirs) || (theirs.method == "CONNECT" && theirs.status < 300)) return;
    asked = asked.subspan(1);
  }
  if (asked.empty()) return;
  if (const reference theirs(rest, asked.front().method()); theirs.is_whole())
    check(ours.results.back().starts_with("error: ") && reason_to_refuse(theirs).has_value());
}

const target http_client_codec_target([](input& in) {
  const bool has_small_limit = in.ConsumeIntegralInRange(0, 3) == 3;
  const std::size_t max_head = has_small_limit ? 16 + draw_limit(in) : 1 << 20;
  std::vector<http::request_head> asked;
  for (int count = (in.ConsumeIntegralInRange(0, 3) + 1) % 4; count > 0; --count) {
    asked.emplace_back(in.PickValueInArray({"GET", "HEAD", "CONNECT"}), "/", http::headers{{"Host", "h"}});
  }
  if (in.ConsumeBool() && !asked.empty()) asked.back().headers.add("Connection", "close");
  // A start that is right lets short inputs reach the fields and the chunks.
  const std::string start = in.PickValueInArray(
      {"", "HTTP/1.", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"});
  const auto build = [&](pipeline& p) {
    p.add(http::client_codec({.max_head = max_head})).add(response_printer());
    for (const http::request_head& each : asked) p.channel().write(each);
  };
  const testing::decoded_stream whole =
      testing::fuzz_splits(build, start + in.ConsumeRemainingBytesAsString());

  const auto starts_with = [](std::string_view word) {
    return [word](const std::string& each) { return each.starts_with(word); };
  };
  check(std::ranges::count_if(whole.results, starts_with("final ")) <= std::ssize(asked));
  check(whole.results.end() - std::ranges::find_if(whole.results, starts_with("error: ")) <= 1);
  if (!has_small_limit) compare(whole, asked);
});

}  // namespace
}  // namespace sluice::fuzz::http_client_codec_fuzz
