#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "testing/simulator/tcp_end.hpp"

namespace sluice::detail {

/// What a simulated descriptor refers to: a new socket, a listener, or one end of a connection.
struct simulated_socket {
  bool is_listening() const noexcept { return backlog_limit != 0; }
  bool is_readable() const noexcept { return connection ? connection->is_readable() : !backlog.empty(); }
  bool is_writable() const noexcept { return connection && connection->is_writable(); }

  std::optional<int> option(int level, int name) const {
    const auto found = options.find({level, name});
    return found != options.end() ? std::optional(found->second) : std::nullopt;
  }

  /// The listener is called whenever the socket may have become ready.
  std::function<void()>& on_change() noexcept { return connection ? connection->on_change : on_connection; }

  address::family family;
  time_point opened = {};
  address local = {};
  std::map<std::pair<int, int>, int> options = {};
  std::shared_ptr<tcp_end> connection = nullptr;
  bool resets_on_close = false;

  std::size_t backlog_limit = 0;
  std::deque<std::shared_ptr<tcp_end>> backlog = {};
  std::function<void()> on_connection = {};
  time_point lacks_descriptors_until = {};
};

}  // namespace sluice::detail
