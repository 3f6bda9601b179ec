#pragma once

// Server-sent events, which a browser reads with `EventSource`.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::http {

/// The `Content-Type` of such a stream.
inline constexpr std::string_view event_stream_media_type = "text/event-stream";

/// One event. It only views its text.
struct server_sent_event {
  /// UTF-8 text. Each of CR, LF and CRLF reaches the client as LF.
  std::string_view data;

  /// Without one, the client sees a "message".
  std::string_view type = {};

  /// A client that reconnects sends the latest as `Last-Event-ID`. An empty one makes it forget that.
  std::optional<std::string_view> id = {};

  /// How long the client waits before it reconnects.
  std::optional<std::chrono::milliseconds> retry = {};
};

/// No data can start a field or an event. Throws if the type or the id holds a line break or NUL.
std::string format_event(const server_sent_event& event);

/// Clients ignore a comment, so it serves to keep a quiet stream open.
std::string format_event_comment(std::string_view text = {});

}  // namespace sluice::http
