#pragma once

#include <atomic>
#include <optional>

#include <sluice/loop/loop_group.hpp>
#include <sluice/tls/context.hpp>

namespace sluice::http::detail {

/// A TLS context that is made when it is first needed, and off the loops, since that reads many files.
class lazy_tls_context {
 public:
  explicit lazy_tls_context(const std::optional<tls::client_context>& given) : is_begun_(given.has_value()) {
    if (given) making_.set_value(*given);
  }

  /// It completes only after `begin`.
  const future<tls::client_context>& made() const noexcept { return made_; }

  void begin() {
    if (is_begun_.load(std::memory_order_relaxed) || is_begun_.exchange(true)) return;
    task_function make = [making = std::move(making_)]() mutable {
      making.set_from([] { return tls::client_context(tls::client_options()); });
    };
    maker_.emplace(loop_options{.name = "trust"}).execute(std::move(make));
    maker_->shutdown();
  }

 private:
  promise<tls::client_context> making_{nullptr};
  const future<tls::client_context> made_ = making_.get_future();
  std::atomic<bool> is_begun_;
  std::optional<worker> maker_;
};

}  // namespace sluice::http::detail
