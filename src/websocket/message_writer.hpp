#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include <sluice/websocket/options.hpp>
#include <sluice/websocket/prepared.hpp>

#include "websocket/deflate.hpp"
#include "websocket/frame_writer.hpp"

namespace sluice::websocket::detail {

/// Turns what handlers write into data frames: it validates, compresses and keeps messages apart. A write
/// that throws has sent nothing and changed nothing.
class message_writer {
 public:
  message_writer(side sender, const options& settings, std::unique_ptr<deflater> agreed) noexcept;

  frame_writer& frames() noexcept { return frames_; }

  [[gnu::always_inline]] void write(context& ctx, message&& whole) {
    const frame_type type{opcode_for(whole.kind())};
    if (goes_as_it_is(whole.size()) && frames_.add_short_to_batch(type, whole.view())) [[likely]] {
      return;
    }
    write_message(ctx, whole.kind(), std::move(whole.data_));
  }

  void write(context& ctx, chain&& plain);
  void write(context& ctx, fragment&& piece);
  void write(context& ctx, prepared&& shared);
  void write(context& ctx, source&& content);
  char* frame_in_place(std::string_view plain, char* out) const noexcept;

  /// Sends the close frame, unless that is done. No frame may follow it, so later writes are dropped.
  void write_close(context& ctx, bytes payload);
  bool has_closed() const noexcept { return state_ == state::closed; }

 private:
  enum class state : std::uint8_t { between_messages, inside_message, closed };

  bool goes_as_it_is(std::size_t size) const noexcept {
    return state_ == state::between_messages && size < compress_from_;
  }
  bool may_begin_message() const;
  void write_message(context& ctx, message_kind kind, bytes&& data);
  void write_message(context& ctx, message_kind kind, chain&& data);
  bytes whole_characters_of(fragment&& piece);

  frame_writer frames_;
  std::unique_ptr<deflater> deflater_;
  bytes unfinished_;  ///< The start of a character that the last fragment cut off.
  std::size_t compress_from_;
  message_kind plain_kind_;
  message_kind fragments_kind_ = message_kind::text;
  state state_ = state::between_messages;
};

}  // namespace sluice::websocket::detail
