#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <sluice/channel/context.hpp>

namespace sluice::detail {

class token_bucket;

/// One limiter's dealings with its limit.
class rate_account {
 public:
  explicit rate_account(std::shared_ptr<token_bucket> bucket) noexcept : bucket_(std::move(bucket)) {}

  /// How many of the `wanted` bytes may pass now. After an answer of 0, `on_turn` is called when some may.
  std::size_t take(context& ctx, std::size_t wanted, task_function on_turn);

 private:
  std::shared_ptr<token_bucket> bucket_;
  std::size_t credit_ = 0;
  timer turn_;
};

}  // namespace sluice::detail
