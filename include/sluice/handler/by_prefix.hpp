#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/channel/pipeline.hpp>

namespace sluice {

/// When a `by_prefix` stops waiting, and chooses by the bytes that it has.
struct prefix_options {
  /// In bytes. No prefix may be longer.
  std::size_t max_length = 1024;

  /// From when it becomes active. `duration::max()` turns it off.
  duration timeout = std::chrono::seconds(10);
};

/// Builds the rest of the pipeline for the protocol that the peer's first bytes show, and leaves. Add it
/// last.
///
/// The handlers that it adds read the stream from its start. If there is no choice, the channel fails. Copies
/// share the choices and no input, so make one and add it to every pipeline.
class by_prefix final : public reader<bytes>, public virtual per_channel {
 public:
  /// The handlers for a stream that begins with `prefix`.
  struct choice {
    std::string prefix;
    pipeline_builder build;
  };

  /// Gets all the bytes so far, and returns a builder, or an empty one to wait for more. It throws to refuse.
  /// `is_last` says that no more are awaited: at `max_length`, at the timeout or at the peer's FIN.
  using chooser = std::function<pipeline_builder(std::string_view first_bytes, bool is_last)>;

  /// The longest prefix that the stream begins with wins. So "" is for all other peers, also a silent one.
  explicit by_prefix(std::vector<choice> choices, const prefix_options& options = {});
  explicit by_prefix(chooser choose, const prefix_options& options = {});

  by_prefix(const by_prefix& other) noexcept : reader(other), terms_(other.terms_) {}
  by_prefix& operator=(const by_prefix&) = delete;
  ~by_prefix() override = default;

  /// For a pipeline that needs nothing else before the choice.
  pipeline_builder builder() const;

  void on_active(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_input_closed(context& ctx) override;
  void on_input_recalled(context& ctx) override { ctx.unread(std::move(first_bytes_)); }
  void on_removed(context& ctx) override { on_input_recalled(ctx); }

 private:
  struct terms;

  void time_out(context& ctx);
  bytes try_to_choose(context& ctx, std::error_code if_last);

  std::shared_ptr<const terms> terms_;
  bytes first_bytes_;
};

}  // namespace sluice
