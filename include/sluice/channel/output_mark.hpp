#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace sluice {

class context;

namespace detail {

class channel_core;
class write_tracker;

/// A flush or a close on its way from the tail to the head.
struct outbound_walk {
  bool is_clean_end = false;  ///< Handlers get `on_output_closing` after `on_flush`.
  bool ends_output = false;
  bool ends_input = false;
  std::shared_ptr<write_tracker> tracker = nullptr;  ///< The write that ends where this walk does.
};

}  // namespace detail

/// A flush, a close or the end of a tracked write, at its place among the writes.
///
/// It is for a handler that cannot emit at once all that it holds, such as one that limits the rate or waits
/// for a handshake. One that declares `writer<output_mark>` gets a mark after the `on_flush` of each, and
/// gives it to `ctx.pass_mark` when it has emitted what came before. Until then a close waits, for as long as
/// the output makes progress. An offloaded handler gets no marks, and must emit all in `on_flush`.
class [[gnu::visibility("default")]] output_mark {
 public:
  output_mark(output_mark&&) noexcept = default;
  output_mark& operator=(output_mark&&) noexcept = default;
  ~output_mark() = default;

  /// Whether no write follows it. The end is a clean one if `on_output_closing` came.
  bool ends_output() const noexcept { return walk_.ends_output; }

  /// Whether no read follows it either: it is a close or a failure, and no half-close.
  bool ends_input() const noexcept { return walk_.ends_input; }

 private:
  friend class context;
  friend class detail::channel_core;

  explicit output_mark(detail::outbound_walk walk) noexcept : walk_(std::move(walk)) {}

  detail::outbound_walk walk_;
};

}  // namespace sluice
