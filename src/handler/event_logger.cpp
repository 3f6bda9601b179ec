#include <sluice/handler/event_logger.hpp>

#include <algorithm>

#include <sluice/transport/incoming.hpp>

#include "base/hex.hpp"

namespace sluice {
namespace {

// With these two, the log never has to cut a line of a dump.
constexpr std::size_t bytes_in_a_line = 256;
constexpr std::size_t longest_name = 64;

/// As in "68 69 0a |hi.|".
std::string as_hex_and_text(std::string_view data) {
  std::string line;
  for (const char byte : data) {
    detail::append_hex(line, static_cast<unsigned char>(byte), 2);
    line += ' ';
  }
  line += '|';
  for (const char byte : data) line += byte >= ' ' && byte <= '~' ? byte : '.';
  return line += '|';
}

}  // namespace

void event_logger::on_read(context& ctx, any_message message) {
  describe(ctx, "read", message);
  ctx.pass(std::move(message));
}

void event_logger::on_write(context& ctx, any_message message) {
  describe(ctx, "write", message);
  ctx.write(std::move(message));
}

void event_logger::on_event(context& ctx, const any_message& event) { describe(ctx, "event", event); }

void event_logger::on_error(context& ctx, const error& failure) {
  note(ctx, "error: " + failure.message());
  ctx.pass_error(failure);
}

void event_logger::on_writability_changed(context& ctx) {
  note(ctx, ctx.is_writable() ? "writable" : "unwritable");
}

void event_logger::note(const context& ctx, std::string_view text) const {
  if (!log_enabled(options_.level)) return;
  std::string line = ctx.channel().to_string();
  if (!ctx.name().empty()) line.append(" ").append(ctx.name().substr(0, longest_name));
  log(options_.level, line.append(": ").append(text));
}

void event_logger::describe(const context& ctx, const std::string& verb, const any_message& message) const {
  if (!log_enabled(options_.level)) return;
  if (const auto* data = message.get_if<bytes>()) return dump(ctx, verb, data->view(), data->size());
  if (const auto* text = message.get_if<std::string>()) return dump(ctx, verb, *text, text->size());
  if (const auto* parts = message.get_if<chain>()) {
    const bytes start = parts->slice(0, std::min(parts->size(), options_.max_dump)).flatten();
    return dump(ctx, verb, start.view(), parts->size());
  }
  const auto* connection = message.get_if<incoming>();
  note(ctx, verb + " " + message.type_name() +
                (connection != nullptr ? " from " + connection->remote.to_string() : ""));
}

void event_logger::dump(const context& ctx, const std::string& verb, std::string_view start,
                        std::size_t size) const {
  const std::string_view shown = start.substr(0, options_.max_dump);
  const std::string heading = verb + " " + std::to_string(size) + (size == 1 ? " byte" : " bytes");
  if (shown.empty()) return note(ctx, heading);
  for (std::size_t offset = 0; offset < shown.size(); offset += bytes_in_a_line) {
    const std::string_view part = shown.substr(offset, bytes_in_a_line);
    const std::size_t end = offset + part.size();
    std::string line = heading;
    if (part.size() != size) line += ", " + std::to_string(offset) + " to " + std::to_string(end - 1);
    line += ": " + as_hex_and_text(part);
    if (end == shown.size() && end != size)
      line += " (" + std::to_string(size - end) + " more are not shown)";
    note(ctx, line);
  }
}

}  // namespace sluice
