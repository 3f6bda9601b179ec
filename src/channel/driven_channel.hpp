#pragma once

#include <memory>

#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/channel/channel_driver.hpp>

#include "channel/channel_core.hpp"

namespace sluice::detail {

/// Joins a channel to a driver.
class driven_channel final : public channel_core, public pooled {
 public:
  /// Call on `loop`, and then call `open`. Throws what the driver's `traits` throws.
  static driven_channel& make(loop_core& loop, const channel_options& options, channel_role role,
                              std::unique_ptr<channel_driver> driver);
  static driven_channel& make_child(channel_core& parent, std::unique_ptr<channel_driver> driver);

  sluice::channel parent() const noexcept override { return parent_; }
  address remote_address() const noexcept override { return remote_; }
  bool has_many_peers() const noexcept override { return has_many_peers_; }
  int descriptor_number() const noexcept override { return is_closed_ ? -1 : driver_->descriptor_number(); }

 private:
  friend class sluice::driver_link;

  driven_channel(loop_core& loop, const channel_options& options, channel_role role,
                 const driver_traits& traits, std::unique_ptr<channel_driver> driver);
  driven_channel(channel_core& parent, std::unique_ptr<channel_driver> driver);
  ~driven_channel() override = default;

  void start_transport() override { driver_->start(driver_link(*this)); }
  void set_receiving(bool on) override { driver_->set_receiving(on); }
  std::optional<system_result<std::size_t>> send(const chain& data) override;
  bool intercepts(message_ref message) override {
    return !is_closed_ && driver_->intercept(any_message(message));
  }
  bool is_busy() const noexcept override { return !is_closed_ && driver_->is_busy(); }
  bool takes_parcel(message_ref message) const noexcept override {
    return driver_->takes(any_message(message));
  }
  result<void> send_parcels(parcel_queue& parcels) override;
  void send_fin() override { driver_->send_fin(); }
  system_result<std::size_t> unacknowledged() const override { return driver_->unacknowledged(); }
  void close_transport(bool with_reset) override;
  void free_transport() noexcept override { driver_.reset(); }

  std::unique_ptr<channel_driver> driver_;
  sluice::channel parent_;
  address remote_;
  bool has_many_peers_ = false;
  bool closes_later_;
  bool is_closed_ = false;
  bool has_input_ended_ = false;
  bool batch_is_open_ = false;
};

}  // namespace sluice::detail
