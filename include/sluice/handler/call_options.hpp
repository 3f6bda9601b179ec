#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <sluice/base/time.hpp>

namespace sluice {

/// How a `caller` finds each reply's call, and how long and how many may wait.
template <class Request, class Reply>
struct call_options {
  /// From the call to its reply. `duration::max()` turns it off.
  duration timeout = std::chrono::seconds(30);

  /// The most calls that may wait for replies. Past it, a call fails with `errc::queue_full`. If all of them
  /// are past their timeouts, it fails the connection instead, which would else refuse calls for good.
  std::size_t max_calls = 1024;

  /// With both of these, replies are matched by id, and one without an id is a push. With neither, by order.
  std::function<std::uint64_t(const Request&)> request_id = {};
  std::function<std::optional<std::uint64_t>(const Reply&)> reply_id = {};

  /// Tells a message that the server sent unasked from a reply.
  std::function<bool(const Reply&)> is_push = {};

  /// The text of a reply that reports an error. Its call fails with `errc::error_reply` and that
  /// message.
  std::function<std::optional<std::string>(const Reply&)> error_text = {};
};

}  // namespace sluice
