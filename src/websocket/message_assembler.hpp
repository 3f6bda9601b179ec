#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <sluice/channel/context.hpp>
#include <sluice/compression/turn_budget.hpp>
#include <sluice/websocket/options.hpp>

#include "websocket/deflate.hpp"
#include "websocket/frame.hpp"

namespace sluice::websocket::detail {

/// Turns the payloads of data frames into messages or fragments, and passes those on: it unmasks,
/// decompresses, validates and keeps to the limits. What the peer may not send makes it throw a `violation`.
class message_assembler {
 public:
  message_assembler(const options& settings, std::unique_ptr<inflater> agreed) noexcept;

  bool is_inside_message() const noexcept { return is_inside_message_; }

  /// The short way, for the frames at the front of `input` that are each a small, whole and plain message.
  /// Call it only between messages. Returns whether it took any.
  bool pass_small_messages(context& ctx, bytes& input, side sender) const {
    if (passes_fragments_) return false;
    return sender == side::client ? pass_small_messages_from<side::client>(ctx, input)
                                  : pass_small_messages_from<side::server>(ctx, input);
  }

  void begin_frame(frame_type type, std::uint64_t size);

  /// The next part of that frame's payload, and its key if it is masked.
  void add(context& ctx, bytes payload, std::optional<mask_key> key, bool ends_message);

  /// How much `add` should get at once, so that little has to wait if a handler pauses.
  std::size_t largest_step() const noexcept;

  void yield_if_spent(context& ctx) { budget_.yield_if_spent(ctx); }

  std::size_t gathered_size() const noexcept { return gathered_.size(); }

  /// Drops the unfinished message.
  void clear() noexcept { gathered_ = {}; }

 private:
  template <side Sender>
  [[gnu::flatten]] bool pass_small_messages_from(context& ctx, bytes& input) const;

  void add_plain(context& ctx, bytes payload, std::optional<mask_key> key, bool ends_message);
  void add_compressed(context& ctx, std::string_view payload);
  void check_text(std::string_view text);
  void pass_on(context& ctx, bytes data, bool ends_message);
  std::size_t size_limit() const noexcept;
  [[noreturn]] void refuse_size() const;

  /// The message so far or, if fragments are passed on, its unfinished character.
  buffer gathered_;
  std::unique_ptr<inflater> inflater_;
  std::size_t max_message_;
  std::size_t max_decompressed_;
  std::size_t size_ = 0;        ///< As declared, or as decompressed.
  std::size_t unfinished_ = 0;  ///< The bytes of a character that is cut off at the end.
  compression::turn_budget budget_;
  message_kind kind_ = message_kind::text;
  bool passes_fragments_;
  bool is_inside_message_ = false;
  bool is_compressed_ = false;
};

}  // namespace sluice::websocket::detail
