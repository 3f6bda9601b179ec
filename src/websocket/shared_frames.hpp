#pragma once

#include <cstddef>
#include <mutex>

#include <sluice/websocket/message.hpp>

namespace sluice::websocket::detail {

/// The frames in which a server sends a `prepared` message. Any loop may use them.
class shared_frames {
 public:
  explicit shared_frames(const message& content);

  message_kind kind() const noexcept { return kind_; }
  std::size_t payload_size() const noexcept { return payload_size_; }
  bytes payload() const { return plain_.slice(plain_.size() - payload_size_); }
  const bytes& plain() const noexcept { return plain_; }

  /// It refers to no earlier message. The first caller makes it, at its own level.
  const bytes& compressed(int level);

 private:
  message_kind kind_;
  std::size_t payload_size_;
  bytes plain_;
  std::once_flag compressing_;
  bytes compressed_;
};

}  // namespace sluice::websocket::detail
