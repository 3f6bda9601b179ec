#pragma once

#include <cstdint>
#include <string>

#include "scenarios/scenario.hpp"

namespace sluice::test {

/// A base for handlers, which checks that their events come in the promised order and on one executor.
class audited : public virtual handler {
 public:
  explicit audited(simulation& sim) : sim_(&sim) {}
  audited(const audited&) = default;
  audited& operator=(const audited&) = delete;

  ~audited() override {
    if (stage_ != stage::made && stage_ != stage::removed)
      sim_->fail(name_ + " was destroyed without on_removed");
  }

  void on_added(context& ctx) override {
    name_ = ctx.channel().to_string() + " " + std::string(ctx.name());
    home_ = executor::current();
    advance("added", stage::made, stage::made, stage::added);
  }

  void on_active(context& /*ctx*/) override { advance("active", stage::added, stage::added, stage::active); }

  void on_read_complete(context& /*ctx*/) override {
    expect("read complete", stage::active, stage::active);
    batch_is_open_ = false;
  }

  void on_input_closed(context& /*ctx*/) override {
    if (batch_is_open_) sim_->fail(name_ + " got input closed before read complete");
    advance("input closed", stage::active, stage::active, stage::input_closed);
  }

  void on_shutdown(context& /*ctx*/) override {
    expect("shutdown", stage::active, stage::input_closed);
    if (std::exchange(was_shut_down_, true)) sim_->fail(name_ + " got shutdown twice");
  }

  void on_writability_changed(context& /*ctx*/) override {
    expect("writability", stage::added, stage::input_closed);
  }
  void on_inactive(context& /*ctx*/) override {
    advance("inactive", stage::active, stage::input_closed, stage::inactive);
  }
  void on_removed(context& /*ctx*/) override {
    advance("removed", stage::added, stage::inactive, stage::removed);
  }

  void on_error(context& ctx, const error& failure) override {
    note_call("an error");
    ctx.pass_error(failure);
  }

 protected:
  simulation& sim() const noexcept { return *sim_; }
  void note_call(const char* event) const { expect(event, stage::added, stage::inactive); }

  void note_read() {
    expect("a read", stage::active, stage::active);
    batch_is_open_ = true;
  }

 private:
  enum class stage : std::uint8_t { made, added, active, input_closed, inactive, removed };

  void expect(const char* event, stage earliest, stage latest) const {
    if (executor::current() != home_) sim_->fail(name_ + " got " + event + " on another thread");
    if (stage_ < earliest || stage_ > latest) sim_->fail(name_ + " got " + event + " after " + last_event_);
  }

  void advance(const char* event, stage earliest, stage latest, stage next) {
    sim_->note(name_ + ": " + event);
    expect(event, earliest, latest);
    stage_ = next;
    last_event_ = event;
  }

  simulation* sim_;
  std::string name_;
  executor* home_ = nullptr;
  stage stage_ = stage::made;
  const char* last_event_ = "nothing";
  bool batch_is_open_ = false;
  bool was_shut_down_ = false;
};

}  // namespace sluice::test
