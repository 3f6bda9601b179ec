#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <sluice/handler/call_options.hpp>
#include <sluice/handler/detail/reply_matcher.hpp>

namespace sluice {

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
      : shared_(std::make_shared<detail::call_state<Request, Reply>>(std::move(options))) {}

  /// Add this to one pipeline, behind the codecs.
  auto handler() const { return detail::reply_matcher<Request, Reply>(shared_); }

  /// Writes the request, and gives its reply. The future can be cancelled.
  [[nodiscard]] future<Reply> call(Request request) const {
    return call(std::move(request), shared_->options.timeout);
  }

  /// The same, with a timeout of its own.
  [[nodiscard]] future<Reply> call(Request request, duration timeout) const {
    const auto& id_of = shared_->options.request_id;
    const std::optional<std::uint64_t> id = id_of ? std::optional(id_of(request)) : std::nullopt;
    auto&& outbound = detail::as_outbound(std::move(request));
    auto reply = detail::future_state<Reply>::make(shared_->table->home());
    reply->is_operation = true;
    shared_->table->begin(*reply, id, timeout, detail::refer_to(outbound));
    return detail::future_access::handle_to<future<Reply>>(std::move(reply));
  }

 private:
  std::shared_ptr<detail::call_state<Request, Reply>> shared_;
};

}  // namespace sluice
