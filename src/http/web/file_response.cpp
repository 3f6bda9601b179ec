// From a file to the answer that a request's conditions and ranges call for.

#include <algorithm>
#include <random>

#include <sluice/http/preconditions.hpp>
#include <sluice/http/range.hpp>
#include <sluice/http/static_files.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http {
namespace {

/// Up to here the copy is cheap, and a read and one send with the head spare sendfile's guard against SIGPIPE
/// and a packet for the head alone. Pipelined answers share that send.
constexpr std::uint64_t largest_read_file = std::uint64_t{32} << 10;

response with_file(int status, std::string_view content_type, const file& content, bool is_sent) {
  if (!is_sent || content.size() > largest_read_file) return {status, content_type, content};
  bytes all = source(content).read(largest_read_file);
  if (all.size() != content.size()) throw error(errc::truncated, "read a file", "it has become shorter");
  return {status, content_type, std::move(all)};
}

/// Whoever wrote the file cannot have known it.
std::string random_boundary() {
  std::random_device entropy;
  return std::to_string(std::uniform_int_distribution<std::uint64_t>(std::uint64_t{1} << 63)(entropy));
}

response with_ranges(std::string_view content_type, const file& content,
                     const std::vector<byte_range>& ranges) {
  struct part {
    std::string text;
    source data;
  };
  const std::string boundary = random_boundary();
  const byte_range_framing frames{.boundary = boundary, .media_type = content_type, .total = content.size()};
  std::vector<part> parts;
  for (const byte_range each : ranges)
    parts.push_back({.text = frames.head(each), .data = source(content.slice(each.offset, each.size))});
  parts.push_back({.text = frames.end(), .data = source(content.slice(0, 0))});

  std::uint64_t length = 0;
  for (const part& each : parts) length += each.text.size() + each.data.as_file()->size();
  source body([parts = std::move(parts)](std::size_t most) mutable {
    for (part& each : parts) {
      if (!each.text.empty()) return bytes::copy_of(std::exchange(each.text, {}));
      if (bytes piece = each.data.read(most); !piece.empty()) return piece;
    }
    return bytes();
  });
  return response(206, frames.content_type(), std::move(body)).with("Content-Length", std::to_string(length));
}

response with_selected_bytes(const request_head& asked, const file& content, std::string_view content_type,
                             bool heeds_range) {
  const bool is_get = asked.method() == "GET";
  const std::optional<std::string> wanted =
      is_get && heeds_range ? asked.headers.joined("Range") : std::nullopt;
  const std::optional<std::vector<byte_range>> ranges =
      wanted ? select_ranges(*wanted, content.size()) : std::nullopt;
  if (!ranges) return with_file(200, content_type, content, is_get);
  if (ranges->empty())
    return response::for_error(status_error(416))
        .with("Content-Range", format_unsatisfied_range(content.size()));
  if (ranges->size() > 1) return with_ranges(content_type, content, *ranges);
  const byte_range only = ranges->front();
  return with_file(206, content_type, content.slice(only.offset, only.size), true)
      .with("Content-Range", format_content_range(only, content.size()));
}

precondition_verdict verdict_on(const request_head& asked, const validators& current, date now) {
  // The joined values last until the call returns.
  return check_preconditions(asked.method(),
                             {.if_match = asked.headers.joined("If-Match"),
                              .if_unmodified_since = asked.headers.joined("If-Unmodified-Since"),
                              .if_none_match = asked.headers.joined("If-None-Match"),
                              .if_modified_since = asked.headers.joined("If-Modified-Since"),
                              .if_range = asked.headers.joined("If-Range")},
                             current, now);
}

}  // namespace

response file_response(const request_head& asked, const found_file& found, std::string_view content_type) {
  const date now = current_date();
  const date modified = std::min(found.modified, now);
  const precondition_verdict verdict =
      verdict_on(asked, {.entity_tag = found.entity_tag, .last_modified = modified}, now);
  if (verdict == precondition_verdict::failed) return response::for_error(status_error(412));
  if (verdict == precondition_verdict::not_modified) return response(304).with("ETag", found.entity_tag);

  response answer =
      with_selected_bytes(asked, found.content, content_type, verdict == precondition_verdict::proceed);
  if (answer.status < 400) {
    const date_text last_modified = format_date(modified);
    answer.headers.add("ETag", found.entity_tag)
        .add("Last-Modified", last_modified.view())
        .add("Accept-Ranges", "bytes");
  }
  return answer;
}

}  // namespace sluice::http
