#pragma once

// Handlers that change no message, so they can come and go anywhere in a pipeline.

#include <deque>

#include "scenarios/audited.hpp"

namespace sluice::test {

/// On a worker, this lets the loop run on in mid-call.
inline void dawdle(simulation& sim) {
  if (event_loop::current() == nullptr && sim.chance(0.3)) sim.sleep_for(sim.random_duration(5ms));
}

class read_tap : public audited, public reader<bytes, std::string> {
 public:
  using audited::audited;

  void on_read(context& ctx, bytes data) override { pass(ctx, std::move(data)); }
  void on_read(context& ctx, std::string text) override { pass(ctx, std::move(text)); }

 private:
  void pass(context& ctx, auto message) {
    note_read();
    dawdle(sim());
    ctx.pass(std::move(message));
  }
};

class two_way_tap : public read_tap, public writer<chain> {
 public:
  using read_tap::read_tap;

  void on_write(context& ctx, chain data) override {
    note_call("a write");
    dawdle(sim());
    ctx.write(std::move(data));
  }
};

/// Holds writes back until a flush, or for a moment.
class batcher : public audited, public writer<chain> {
 public:
  using audited::audited;
  batcher(batcher&&) noexcept = default;

  void on_write(context& ctx, chain data) override {
    note_call("a write");
    if (held_.empty()) ctx.schedule(sim().random_duration(20ms), [this, &ctx] { emit(ctx); });
    held_bytes_ += data.size();
    held_.push_back(std::move(data));
    ctx.set_held_bytes(held_bytes_);
  }

  void on_flush(context& ctx) override {
    note_call("a flush");
    emit(ctx);
  }

 private:
  void emit(context& ctx) {
    while (!held_.empty()) {
      chain oldest = std::move(held_.front());
      held_.pop_front();
      held_bytes_ -= oldest.size();
      ctx.write(std::move(oldest));
    }
    if (!ctx.is_removed()) ctx.set_held_bytes(held_bytes_);
  }

  std::deque<chain> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace sluice::test
