#include "http/http1/head_parser.hpp"

#include <algorithm>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/versions.hpp>

#include "http/formats/decimal.hpp"
#include "http/formats/scan.hpp"
#include "http/formats/target.hpp"

namespace sluice::http::detail {
namespace {

constexpr std::string_view version_pattern = "HTTP/1.1";

[[noreturn, gnu::cold, gnu::noinline]] void reject(std::string_view cause, int status = 400) {
  throw status_error(status, cause);
}

[[noreturn, gnu::cold, gnu::noinline]] void reject_size(int status, std::string_view what,
                                                        std::size_t limit) {
  reject(std::string(what) + " is over " + std::to_string(limit) + " bytes", status);
}

version parse_version(std::string_view text) {
  if (text == version_pattern) [[likely]] {
    return version::http_1_1;
  }
  const bool is_well_formed = text.size() == version_pattern.size() && text.starts_with("HTTP/") &&
                              digit_characters.contains(text[5]) && text[6] == '.' &&
                              digit_characters.contains(text[7]);
  if (!is_well_formed) reject("the first line has no version such as HTTP/1.1 where it should");
  if (text[5] != '1') reject("this connection speaks HTTP/1.1", 505);
  return text[7] == '0' ? version::http_1_0 : version::http_1_1;
}

/// The short way, for a value such as " example.com:80" that a line's end follows.
[[gnu::always_inline]] inline std::size_t end_of_plain_host(std::string_view text, std::size_t start) {
  const std::size_t end = find_first(text, start + (text[start] == ' ' ? 1 : 0), may_end_host);
  return text[end] == ':' ? end + 1 + digit_characters.span(text.substr(end + 1)) : end;
}

/// For one that is no path, or is that of a CONNECT (RFC 9112, section 3.2).
[[gnu::cold, gnu::noinline]] void check_unusual_target(std::string_view method, std::string_view target) {
  if (is_pathless_target(method, target)) return;
  if (method == "CONNECT") reject("the target of CONNECT must be a host and a port");
  checked_authority_of(target);
}

/// The fields of a response whose lines have been checked, but are not as `headers` keeps them.
[[gnu::cold, gnu::noinline]] headers tidied(std::string_view lines) {
  std::vector<std::string> unfolded;
  while (!lines.empty()) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(line.size() + 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) break;
    is_blank(line.front()) ? unfolded.back().append(" ").append(trim_blanks(line))
                           : unfolded.emplace_back(trim_blanks(line));
  }
  headers fields;
  for (const std::string_view line : unfolded) {
    const std::string_view name = line.substr(0, line.find(':'));
    if (notable_bit(name) == notable::content_length && has_notable(fields, notable::content_length))
      continue;
    fields.add(name, line.substr(name.size() + 1));
  }
  return fields;
}

}  // namespace

/// Where the line's CR or, if lenient, its bare LF is. That is the first control character but for tabs.
[[gnu::always_inline]] inline std::optional<std::size_t> head_parser::find_line_end(std::string_view window,
                                                                                    std::size_t from,
                                                                                    bool is_lenient) {
  for (std::size_t at = std::max(from, searched_);; ++at) {
    at = find_first(window, at, is_control);
    if (at + 1 < window.size() && window[at] == '\r' && window[at + 1] == '\n') [[likely]] {
      return at;
    }
    if (at == window.size() || (window[at] == '\r' && at + 1 == window.size())) {
      searched_ = at;
      return std::nullopt;
    }
    if (window[at] == '\t') continue;
    if (window[at] != '\n')
      reject(at == 0 && window[at] == 22 ? "this is TLS, on a port for plain HTTP"
                                         : "a line holds a control character");
    // Two parties that disagree on where a request's line ends can be made to see different requests.
    if (!is_lenient) reject("a line ends with LF, and must end with CRLF");
    is_untidy_ = true;
    return at;
  }
}

bool head_parser::parse_request(std::string_view input, std::size_t max_line, std::size_t max_size) {
  if (fields_start_ == 0) {
    max_line = std::min(max_line, max_size);  // The search must not run ahead of the fields' window.
    // What follows a line that is too long must not decide the verdict, since it may not have come.
    const bool ends_at_limit = input.size() > max_line && input[max_line] == '\r';
    const std::string_view window = input.substr(0, max_line + (ends_at_limit ? 2 : 1));
    const std::optional<std::size_t> end = find_line_end(window, 0, false);
    if (!end && searched_ > max_line) reject_size(414, "the request line", max_line);
    if (!end) return false;
    parse_request_line(window, *end);
    line_start_ = fields_start_ = *end + 2;
  }
  if (!parse_fields(input, max_size, role::request)) return false;
  check_request();
  return true;
}

[[gnu::always_inline]] inline void head_parser::parse_request_line(std::string_view window, std::size_t end) {
  const std::size_t method_size = window.starts_with("GET ") ? 3 : token_characters.span(window);
  if (method_size == 0 || method_size > UINT16_MAX || window[method_size] != ' ')
    reject("the request line does not start with a method and a space");
  const std::size_t target_start = method_size + 1;
  const std::size_t target_end = find_first(window, target_start, is_space_or_control);
  if (target_end == target_start || window[target_end] != ' ')
    reject("the request line is not a method, a target and a version");
  version_ = parse_version({window.data() + target_end + 1, end - target_end - 1});
  method_size_ = static_cast<std::uint16_t>(method_size);
  if (window[target_start] != '/' || window.starts_with("CONNECT ")) [[unlikely]] {
    check_unusual_target(window.substr(0, method_size),
                         window.substr(target_start, target_end - target_start));
  }
}

bool head_parser::parse_response(std::string_view input, std::size_t max_size) {
  if (fields_start_ == 0) {
    constexpr std::string_view start = "HTTP/";
    if (!start.starts_with(input.substr(0, start.size()))) reject("the server does not speak HTTP/1.1");
    const std::optional<std::size_t> end = find_line_end(input.substr(0, max_size), 0, true);
    if (!end && input.size() >= max_size) reject_size(431, "the head", max_size);
    if (!end) return false;
    parse_status_line(input.substr(0, *end));
    line_start_ = fields_start_ = *end + (input[*end] == '\r' ? 2 : 1);
  }
  return parse_fields(input, max_size, role::response);
}

void head_parser::parse_status_line(std::string_view line) {
  version_ = parse_version(line.substr(0, line.find(' ')));
  line.remove_prefix(std::min(line.size(), version_pattern.size() + 1));
  const std::string_view digits = line.substr(0, line.find(' '));
  const std::optional<std::uint64_t> status = parse_decimal(digits);
  if (digits.size() != 3 || !status || *status < 100) reject("the status line has no status");
  status_ = static_cast<std::uint16_t>(*status);
}

[[gnu::always_inline]] inline void head_parser::parse_field_line(std::string_view window, std::size_t start,
                                                                 std::size_t end, role kind) {
  std::size_t colon = find_first(window, start, may_end_name);
  if (window[colon] != ':') [[unlikely]] {
    colon += token_characters.span(window.substr(colon));
  }
  if (colon == start || window[colon] != ':') [[unlikely]] {
    // A client must unfold a line, but not let that change what it took for the framing.
    if (!is_blank(window[start])) reject("a field's name is not a token that a colon follows");
    if (kind != role::response || !may_fold_) reject("a field is folded over several lines");
    is_untidy_ = true;
    return;
  }
  const std::uint8_t which = notable_bit({window.data() + start, colon - start});
  if (kind == role::response) may_fold_ = (which & ~(notable::host | notable::expect | notable::date)) == 0;
  if (which == notable::host && kind == role::request && !facts_.has(notable::host) &&
      end_of_plain_host(window, colon + 1) == end) {
    facts_.notable |= notable::host;
  } else if (which != 0) {
    note_field(which, trim_blanks({window.data() + colon + 1, end - colon - 1}), kind);
  }
}

[[gnu::always_inline]] inline bool head_parser::parse_fields(std::string_view input, std::size_t max_size,
                                                             role kind) {
  const std::string_view window = input.substr(0, max_size);
  for (std::size_t start = std::min(line_start_, window.size());;) {
    const bool is_last = std::string_view(window.data() + start, window.size() - start).starts_with("\r\n");
    const std::optional<std::size_t> end =
        is_last ? start : find_line_end(window, start, kind == role::response);
    if (!end) {
      if (input.size() >= max_size)
        reject_size(431, kind == role::trailers ? "the block of trailers" : "the head", max_size);
      line_start_ = start;
      return false;
    }
    const std::size_t next = *end + (kind != role::response || window[*end] == '\r' ? 2 : 1);
    if (*end == start) {
      line_start_ = next;
      return true;
    }
    parse_field_line(window, start, *end, kind);
    start = next;
  }
}

bool head_parser::parse_trailers(std::string_view input, std::size_t max_size) {
  return parse_fields(input, max_size, role::trailers);
}

[[gnu::noinline]] void head_parser::note_field(std::uint8_t which, std::string_view value, role kind) {
  const bool is_repeated = facts_.has(which);
  facts_.notable |= which;
  if (kind == role::trailers) return;
  if (which == notable::connection) {
    for (const std::string_view item : list_items(value)) {
      facts_.asks_close |= equal_ignoring_case(item, "close");
      facts_.asks_keep_alive |= equal_ignoring_case(item, "keep-alive");
      facts_.asks_upgrade |= equal_ignoring_case(item, "upgrade");
    }
  } else if (which == notable::content_length) {
    const std::optional<std::uint64_t> length = parse_decimal(value);
    if (!length) reject("Content-Length is not a number");
    if (is_repeated && (kind == role::request || *length != facts_.content_length))
      reject("Content-Length comes twice");
    is_untidy_ |= is_repeated;
    facts_.content_length = *length;
  } else if (which == notable::transfer_encoding) {
    note_codings(value);
  } else if (which == notable::host && kind == role::request) {
    if (is_repeated) reject("Host comes twice");
    if (!is_authority(value)) reject("Host is not a host and a port");
  }
}

void head_parser::note_codings(std::string_view list) {
  for (const std::string_view coding : list_items(list)) {
    if (facts_.is_chunked) reject("a transfer coding follows chunked");
    (equal_ignoring_case(coding, "chunked") ? facts_.is_chunked : facts_.has_other_coding) = true;
  }
}

/// RFC 9112, sections 3.2 and 6.
[[gnu::always_inline]] inline void head_parser::check_request() const {
  if (!facts_.has(notable::host) && version_ != version::http_1_0) reject("the request has no Host");
  if (!facts_.has(notable::transfer_encoding)) return;
  if (facts_.has(notable::content_length))
    reject("the request has both Content-Length and Transfer-Encoding");
  if (version_ == version::http_1_0) reject("HTTP/1.0 has no Transfer-Encoding");
  if (!facts_.is_chunked) reject("the last transfer coding is not chunked");
  if (facts_.has_other_coding) reject("the only transfer coding here is chunked", 501);
}

headers head_parser::take_fields(bytes& input) const {
  headers fields = is_untidy_
                       ? tidied(input.view().substr(fields_start_, line_start_ - fields_start_))
                       : message_access::make_headers(
                             input.slice(fields_start_, line_start_ - fields_start_ - 2), facts_.notable);
  input.skip(line_start_);
  return fields;
}

request_head head_parser::take_request(bytes& input) const {
  bytes line = input.slice(0, fields_start_ - version_pattern.size() - 3);
  request_head head = message_access::make_request_head(std::move(line), method_size_, take_fields(input));
  head.version = version_;
  if (const std::string_view target = head.target(); target.front() != '/' && !head.path().empty())
      [[unlikely]] {
    head.headers.set("Host", checked_authority_of(target));
  }
  return head;
}

response_head head_parser::take_response(bytes& input) const {
  return {.status = status_, .headers = take_fields(input), .version = version_};
}

}  // namespace sluice::http::detail
