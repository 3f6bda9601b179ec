#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/call_options.hpp>
#include <sluice/handler/detail/call_table.hpp>

namespace sluice::detail {

/// What the copies of a `caller` and its handler share.
template <class Request, class Reply>
struct call_state {
  explicit call_state(call_options<Request, Reply> given)
      : options(std::move(given)),
        table(call_table::make(options.max_calls, options.timeout, bool(options.request_id),
                               bool(options.reply_id))) {}

  const call_options<Request, Reply> options;
  const std::shared_ptr<call_table> table;
};

/// A `caller`'s handler. It completes each call with its reply, and passes pushes on.
template <class Request, class Reply>
class reply_matcher final : public reader<Reply&&>, public virtual per_channel {
 public:
  explicit reply_matcher(std::shared_ptr<call_state<Request, Reply>> state) : shared_(std::move(state)) {}

  void on_read(context& ctx, Reply&& message) override {
    const auto& options = shared_->options;
    const std::optional<std::uint64_t> id = options.reply_id ? options.reply_id(message) : std::nullopt;
    if (!is_attached_ || (options.is_push && options.is_push(message)) || (options.reply_id && !id)) {
      return ctx.pass(std::move(message));
    }
    const std::optional<std::string> complaint =
        options.error_text ? options.error_text(message) : std::nullopt;
    const counted<future_core> answered = shared_->table->take(id);
    if (complaint) return (void)answered->fail(error(errc::error_reply, "", *complaint));
    static_cast<future_state<Reply>&>(*answered).complete(result<Reply>(std::in_place, std::move(message)));
  }

  void on_added(context& ctx) override {
    shared_->table->attach(ctx.channel());
    is_attached_ = true;
  }
  void on_error(context& ctx, const error& failure) override {
    is_attached_ ? shared_->table->fail_channel(ctx, failure) : ctx.pass_error(failure);
  }
  void on_output_closing(context& /*ctx*/) override {
    if (is_attached_) shared_->table->note_output_end();
  }
  void on_shutdown(context& /*ctx*/) override {
    if (is_attached_) shared_->table->note_shutdown();
  }
  void on_input_closed(context& /*ctx*/) override { end(); }
  void on_removed(context& /*ctx*/) override { end(); }

 private:
  void end() {
    if (is_attached_) shared_->table->end();
  }

  std::shared_ptr<call_state<Request, Reply>> shared_;
  bool is_attached_ = false;  // One that was refused must leave the other connection's calls alone.
};

}  // namespace sluice::detail
