#pragma once

#include <cstdint>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/output_watch.hpp>

namespace sluice::detail {

/// Looks at a channel eight times in each period. It takes no message, so reads and writes pass it at no
/// cost.
class activity_watch : public handler, public virtual per_channel {
 public:
  void on_active(context& ctx) final;
  void on_read_complete(context& /*ctx*/) final { has_read_ = true; }
  void on_input_closed(context& /*ctx*/) final { input_is_closed_ = true; }

 protected:
  /// The first three are those of `idle_kind`.
  enum class condition : std::uint8_t { no_input, no_output, no_traffic, stuck_output };

  /// Does nothing if `period` is zero.
  void watch_for(condition what, duration period);

 private:
  struct watch {
    condition what;
    unsigned count = 0;
    duration period;
    time_point since = {};
  };

  virtual void on_lasted(context& ctx, condition what, duration period, unsigned count) = 0;

  void look(context& ctx, bool is_second_look);
  void note_activity(context& ctx, time_point now);

  std::vector<watch> watches_;
  output_watch output_;
  std::uint64_t sent_ = 0;
  bool has_read_ = false;
  bool input_is_closed_ = false;
  bool was_paused_ = false;
};

}  // namespace sluice::detail
