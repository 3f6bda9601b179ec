#include <sluice/http/multipart.hpp>

#include <algorithm>

#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>

#include "http/formats/part_head.hpp"

namespace sluice::http {

using detail::malformed_multipart;
using detail::reading_multipart;

namespace {

constexpr std::string_view multipart_line_end = "\r\n";
constexpr std::size_t longest_boundary = 70;

}  // namespace

std::optional<std::string_view> part_head::field(std::string_view field_name) const noexcept {
  for (const auto& [each_name, value] : fields) {
    if (equal_ignoring_case(each_name, field_name)) return value;
  }
  return std::nullopt;
}

multipart_parser::multipart_parser(std::string_view content_type, const multipart_options& options)
    : options_(options) {
  const result<value_with_parameters> type = value_with_parameters::parse(content_type);
  if (!type || !type->value.starts_with("multipart/")) {
    throw malformed_multipart("its Content-Type is no valid multipart type");
  }
  const std::string_view boundary = type->parameter("boundary").value_or("");
  if (boundary.empty() || boundary.size() > longest_boundary) {
    throw malformed_multipart("its Content-Type needs a boundary of 1 to 70 characters");
  }
  delimiter_.append(multipart_line_end).append("--").append(boundary);
  is_form_ = type->value == "multipart/form-data";
  start_content();
}

std::optional<multipart_event> multipart_parser::next(bytes& input) {
  if (failure_) throw *failure_;
  try {
    while (!input.empty()) {
      if (auto event = step(input)) return event;
    }
    return std::nullopt;
  } catch (const error& failure) {
    failure_ = failure;
    throw;
  }
}

void multipart_parser::finish() const {
  if (failure_) throw *failure_;
  if (place_ != place::epilogue) {
    throw error(errc::truncated, reading_multipart, "it ends before its closing boundary");
  }
}

std::optional<multipart_event> multipart_parser::step(bytes& input) {
  switch (place_) {
    case place::content: {
      bytes data = take_content(input);
      const bool is_preamble = parts_ == 0;
      if (data.empty() || is_preamble) return std::nullopt;
      return data;
    }
    case place::head: return read_head(input);
    case place::epilogue: input = {}; return std::nullopt;
    default: return read_boundary_line(static_cast<char>(input.read<std::uint8_t>()));
  }
}

/// A boundary may come at once, with no line end of its own: at the body's start, and after a head.
void multipart_parser::start_content() noexcept {
  place_ = place::content;
  matched_ = implied_ = multipart_line_end.size();
}

bytes multipart_parser::take_content(bytes& input) {
  if (matched_ == 0) {
    if (const std::size_t start = start_of_delimiter(input); start != 0) return input.take(start);
  }
  const std::string_view delimiter = delimiter_;
  const std::string_view wanted = delimiter.substr(matched_, input.size());
  if (!input.view().starts_with(wanted)) {
    // Only the delimiter's first byte is a CR, so no other match can have begun within this one.
    bytes held_back = bytes::copy_of(delimiter.substr(implied_, matched_ - implied_));
    matched_ = implied_ = 0;
    return held_back;
  }
  input.skip(wanted.size());
  matched_ += wanted.size();
  if (matched_ == delimiter.size()) place_ = place::after_boundary;
  return {};
}

/// Where a delimiter starts, or the beginning of one that the input cuts short. Otherwise the input's end.
std::size_t multipart_parser::start_of_delimiter(const bytes& input) const noexcept {
  if (const std::size_t whole = input.find(delimiter_); whole != bytes::npos) return whole;
  std::string_view tail = input.view().substr(input.size() - std::min(input.size(), delimiter_.size()));
  tail.remove_prefix(std::min(tail.rfind('\r'), tail.size()));
  return input.size() - (delimiter_.starts_with(tail) ? tail.size() : 0);
}

/// A part ends only here, so that data which merely starts like a boundary cannot make it pass for whole.
std::optional<multipart_event> multipart_parser::read_boundary_line(char byte) {
  const bool may_be_padded = place_ == place::after_boundary || place_ == place::padding;
  if (place_ == place::after_boundary && byte == '-') {
    place_ = place::second_dash;
  } else if (may_be_padded && (is_blank(byte) || byte == '\r')) {
    place_ = byte == '\r' ? place::line_feed : place::padding;
  } else if ((place_ == place::second_dash && byte == '-') || (place_ == place::line_feed && byte == '\n')) {
    place_ = byte == '-' ? place::epilogue : place::head;
    if (parts_ != 0) return part_end();
  } else {
    throw malformed_multipart("a boundary must be followed by CRLF or two dashes");
  }
  return std::nullopt;
}

std::optional<multipart_event> multipart_parser::read_head(bytes& input) {
  if (parts_ == options_.max_parts) {
    throw error(errc::too_long, reading_multipart, "it has more than " + std::to_string(parts_) + " parts");
  }
  const std::size_t count = std::min(input.find('\n'), input.size() - 1) + 1;
  head_size_ += count;
  if (head_size_ > options_.max_head) {
    throw error(errc::too_long, reading_multipart,
                "a part's head is longer than " + std::to_string(options_.max_head) + " bytes");
  }
  line_ += input.take(count).view();
  if (!line_.ends_with('\n')) return std::nullopt;

  std::string line = std::exchange(line_, {});
  if (!line.ends_with(multipart_line_end))
    throw malformed_multipart("a line in a part's head must end with CRLF");
  line.resize(line.size() - multipart_line_end.size());
  if (line.starts_with(std::string_view(delimiter_).substr(multipart_line_end.size()))) {
    throw malformed_multipart("a boundary comes inside a part's head");
  }
  if (!line.empty()) {
    detail::add_part_field(head_, line);
    return std::nullopt;
  }

  detail::interpret_part_fields(head_, is_form_);
  ++parts_;
  head_size_ = 0;
  start_content();
  return std::exchange(head_, {});
}

}  // namespace sluice::http
