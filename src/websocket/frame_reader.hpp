#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "websocket/frame.hpp"
#include "websocket/message_assembler.hpp"

namespace sluice::websocket::detail {

struct control_frame {
  opcode code;
  bytes payload;
};

/// Finds the frames in a stream. It keeps no input but an unfinished header or control frame, because the
/// payloads of data frames go to the assembler as they come.
class frame_reader {
 public:
  frame_reader(side sender, message_assembler messages) noexcept
      : messages_(std::move(messages)), sender_(sender) {}

  /// Consumes some of `input`, which must not be empty. It passes on the messages that it finds, and returns
  /// a control frame. What the peer may not send makes it throw a `violation`.
  std::optional<control_frame> read_some(context& ctx, bytes& input);

  void yield_if_spent(context& ctx) { messages_.yield_if_spent(ctx); }

  std::size_t partial_input() const noexcept { return unfinished_.size() + messages_.gathered_size(); }

  /// Drops what is unfinished, when no more will be read.
  void clear() noexcept;

 private:
  bool take_header(bytes& input);
  void begin_frame(bytes header);
  void check_header(unsigned first_byte, bool is_masked, std::size_t width) const;
  std::optional<control_frame> take_payload(context& ctx, bytes& input);

  message_assembler messages_;
  buffer unfinished_;
  std::uint64_t payload_left_ = 0;
  mask_key key_ = 0;  ///< For the next byte of the payload.
  frame_type type_{opcode::text};
  side sender_;
};

}  // namespace sluice::websocket::detail
