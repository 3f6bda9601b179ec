#pragma once

#include <cstddef>
#include <memory>

#include <sluice/websocket/message.hpp>

namespace sluice::websocket {

namespace detail {
class shared_frames;
}

/// A message for many channels, as in `group.broadcast(websocket::prepared(std::move(message)))`.
///
/// Its frame is encoded once, and compressed at most once, and servers send those very bytes. A client has to
/// mask each frame anew, and so gains nothing. Copies share all of it, and any thread may use them.
class [[gnu::visibility("default")]] prepared {
 public:
  explicit prepared(const message& content);

  std::size_t size() const noexcept;

 private:
  friend class detail::message_writer;

  std::shared_ptr<detail::shared_frames> frames_;
};

}  // namespace sluice::websocket
