#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include <sluice/channel/channel_driver.hpp>

#include "loop/poller.hpp"

namespace sluice::detail {

/// The base of the drivers that make their own system calls. The loop's poller tells them when, which costs
/// no call of its own.
class polled_driver : public channel_driver, private stream_events {
 public:
  driver_traits traits() const final { return traits_; }
  void start(driver_link link) final;
  void set_receiving(bool on) noexcept override;
  void close(bool with_reset) noexcept override;
  int descriptor_number() const noexcept override { return input_number(); }

 protected:
  /// Without `output`, it writes to `input`. Both are non-blocking.
  polled_driver(driver_traits traits, descriptor input, descriptor output = {});

  /// Reads a turn's share. Returns whether more may be there.
  bool on_readable() override = 0;

  const driver_link& link() const noexcept { return *link_; }
  const address& local() const noexcept { return traits_.local; }
  const address& remote() const noexcept { return traits_.remote; }

  /// -1 after the close.
  int input_number() const noexcept { return input_ != nullptr ? input_->number() : unpolled_input_.get(); }
  int output_number() const noexcept;

  // For a stream of bytes.

  /// Passes on what a read has put in `room`, or the end or the error that it met. Returns whether more may
  /// be there.
  bool deliver(buffer room, system_result<std::size_t> count);
  void fail_input(const error& cause);

  /// What `send` returns after a write that ended so.
  std::size_t settle_send(system_result<std::size_t> sent);

  /// Has sending resumed when there is room.
  void await_room();

  /// Closes an `output` that was given.
  void close_output() noexcept;

  /// Before the close: the channel is to end with this error.
  void spoil_close(const error& cause) { outcome_ = std::unexpected(cause); }

 private:
  stream* output() const noexcept { return has_own_output_ ? output_ : input_; }
  stream* poll(descriptor& source);
  void stop_reading() noexcept;
  void fail_behind_waiting_input(const error& cause);

  void on_received(bytes /*data*/) final {}
  void on_sent(system_result<std::size_t> /*sent*/) final {}
  void on_input_end(system_result<void> how) final;
  void on_writable() final { link_->resume_sending(); }
  void on_closed() final;

  struct last_input {
    std::size_t left;
    error then;
  };

  driver_traits traits_;
  std::optional<driver_link> link_;
  descriptor unpolled_input_;
  descriptor unpolled_output_;
  stream* input_ = nullptr;
  stream* output_ = nullptr;
  result<void> outcome_;
  std::unique_ptr<last_input> last_input_;  // Set once the peer has stopped reading for good.
  unsigned unfinished_ = 1;  // The driver itself, and each stream that has not said `on_closed`.
  bool has_own_output_;
  bool input_ended_ = false;
};

}  // namespace sluice::detail
