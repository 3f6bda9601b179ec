#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>

#include <sluice/channel/source.hpp>

#include "websocket/frame.hpp"

namespace sluice::websocket::detail {

/// Lets pings and pongs go between the frames of a source, which may last far longer than a peer waits for
/// them. It is locked, because an offloaded codec is not on the loop that reads the source.
class control_lane {
 public:
  /// Returns false if no source is under way. Only the latest frame of each kind is kept.
  bool offer(opcode code, const bytes& payload);

  void begin_source();

  /// The frames that have been offered since the last call. After a source's last call, none waits for it.
  buffer take(side sender, bool is_last_call);

 private:
  std::mutex mutex_;
  std::size_t sources_ = 0;
  std::optional<bytes> ping_;
  std::optional<bytes> pong_;
};

/// Makes the frames of one binary message of a source's pieces.
///
/// They are not compressed: they are made after the messages that wait behind them, and so cannot share
/// their window.
class framed_source {
 public:
  framed_source(side sender, source content, std::shared_ptr<control_lane> lane);

  bytes operator()(std::size_t most);

 private:
  source content_;
  std::shared_ptr<control_lane> lane_;  ///< Null once the message has ended.
  side sender_;
  opcode next_code_ = opcode::binary;
};

}  // namespace sluice::websocket::detail
