#pragma once

#include <deque>

#include <sluice/channel/handler.hpp>

namespace sluice::detail {

/// Turns sources into pieces as fast as those are sent, and keeps later writes behind them. The channel puts
/// one where a source first needs it, and takes it out again when it is empty.
class pacer final : public writer<any_message, source, output_mark> {
 public:
  void on_write(context& ctx, any_message message) override;
  void on_write(context& ctx, source data) override { keep(ctx, refer_to(data)); }
  void on_write(context& ctx, output_mark mark) override { keep(ctx, refer_to(mark)); }

  bool empty() const noexcept { return waiting_.empty(); }
  bool has_writes() const;

  /// After a hole it stays, so that nothing follows.
  bool is_needed() const noexcept { return !empty() || has_hole_; }

  /// Sends on one piece or message. If it throws, the stream has a hole.
  void emit_next(context& ctx, std::size_t piece_size, bool has_failed);

  bool has_flushed = false;  ///< The handlers before it have been, since it last emitted.

 private:
  void keep(context& ctx, message_ref message);

  std::deque<stored_message> waiting_;
  std::size_t held_ = 0;
  bool has_hole_ = false;
};

}  // namespace sluice::detail
