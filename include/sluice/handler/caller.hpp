#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/call_table.hpp>

namespace sluice {

template <class Request, class Reply>
struct call_options {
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

/// Requests and their replies, on one connection. Any thread may use it, and copies share it.
///
/// Pushes go on to the next handler. A call that has timed out or was cancelled keeps its place until its
/// reply comes, which is dropped, so no other call ever gets it. When the input ends, all pending calls fail.
/// A graceful shutdown waits for the calls that are pending when it reaches the channel.
template <class Request, class Reply>
class caller {
 public:
  /// Throws if the timeout is not above 0, or only one of the two id functions is set.
  explicit caller(call_options<Request, Reply> options = {})
      : shared_(std::make_shared<shared>(std::move(options))) {}

  /// Add this to one pipeline, behind the codecs.
  auto handler() const { return matcher(shared_); }

  /// Writes the request, and gives its reply. The future can be cancelled.
  [[nodiscard]] future<Reply> call(Request request) const {
    return call(std::move(request), shared_->options.timeout);
  }

  /// The same, with a timeout of its own.
  [[nodiscard]] future<Reply> call(Request request, duration timeout) const {
    const auto& id_of = shared_->options.request_id;
    const std::optional<std::uint64_t> id = id_of ? std::optional(id_of(request)) : std::nullopt;
    auto&& outbound = detail::as_outbound(std::move(request));
    const auto reply = reply_state::make(shared_->table->home());
    reply->is_operation = true;
    shared_->table->begin(*reply, id, timeout, detail::refer_to(outbound));
    return detail::future_access::handle_to<future<Reply>>(*reply);
  }

 private:
  using reply_state = detail::future_state<Reply>;

  struct shared {
    explicit shared(call_options<Request, Reply> given)
        : options(std::move(given)),
          table(detail::call_table::make(options.max_calls, options.timeout, bool(options.request_id),
                                         bool(options.reply_id))) {}

    const call_options<Request, Reply> options;
    const std::shared_ptr<detail::call_table> table;
  };

  class matcher final : public reader<Reply&&> {
   public:
    explicit matcher(std::shared_ptr<shared> state) : shared_(std::move(state)) {}

    void on_read(context& ctx, Reply&& message) override {
      const auto& options = shared_->options;
      const std::optional<std::uint64_t> id = options.reply_id ? options.reply_id(message) : std::nullopt;
      if (!is_attached_ || (options.is_push && options.is_push(message)) || (options.reply_id && !id)) {
        return ctx.pass(std::move(message));
      }
      const std::optional<std::string> complaint =
          options.error_text ? options.error_text(message) : std::nullopt;
      const detail::counted<detail::future_core> answered = shared_->table->take(id);
      if (complaint) return (void)answered->fail(error(errc::error_reply, "", *complaint));
      static_cast<reply_state&>(*answered).complete(result<Reply>(std::in_place, std::move(message)));
    }

    void on_added(context& ctx) override {
      shared_->table->attach(ctx.channel());
      is_attached_ = true;
    }
    void on_error(context& ctx, const error& failure) override {
      is_attached_ ? shared_->table->fail_channel(ctx, failure) : ctx.pass_error(failure);
    }
    void on_close(context& /*ctx*/) override {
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

    std::shared_ptr<shared> shared_;
    bool is_attached_ = false;  // One that was refused must leave the other connection's calls alone.
  };

  std::shared_ptr<shared> shared_;
};

}  // namespace sluice
