#include <sluice/http/event_stream.hpp>

#include <algorithm>

#include <sluice/base/error.hpp>

#include "http/formats/scan.hpp"
#include "http/formats/splitting.hpp"

namespace sluice::http {
namespace {

std::size_t size_of_first_line(std::string_view text) noexcept {
  return detail::find_first(text, 0,
                            [](detail::byte_vector each) { return (each == '\r') | (each == '\n'); });
}

/// A client drops one space after the colon, so writing one keeps those of the text.
void append_event_lines(std::string& out, std::string_view field, std::string_view text) {
  do {
    out.append(field).append(": ").append(take_first(size_of_first_line(text), text)).append("\n");
  } while (skip_prefix("\r\n", text) || skip_prefix("\r", text) || skip_prefix("\n", text));
}

void append_event_line(std::string& out, std::string_view field, std::string_view text) {
  if (size_of_first_line(text) != text.size() || text.contains('\0')) {
    throw error(std::errc::invalid_argument, "format an event",
                "its type and its id cannot hold a line break or NUL");
  }
  append_event_lines(out, field, text);
}

}  // namespace

std::string format_event(const server_sent_event& event) {
  constexpr std::size_t room_for_names = 64;
  std::string text;
  text.reserve(event.data.size() + event.type.size() + room_for_names);
  if (!event.type.empty()) append_event_line(text, "event", event.type);
  if (event.id) append_event_line(text, "id", *event.id);
  if (event.retry) append_event_line(text, "retry", std::to_string(std::max(*event.retry, {}).count()));
  append_event_lines(text, "data", event.data);
  text += '\n';
  return text;
}

std::string format_event_comment(std::string_view text) {
  std::string lines;
  append_event_lines(lines, "", text);
  lines += '\n';
  return lines;
}

}  // namespace sluice::http
