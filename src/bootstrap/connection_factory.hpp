#pragma once

#include <memory>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/transport/incoming.hpp>
#include <sluice/transport/socket_options.hpp>

#include "channel/channel_settings.hpp"
#include "loop/group_core.hpp"

namespace sluice::detail {

/// The last handler of a server's listeners. It gives each connection a loop and a channel there.
class connection_factory final : public reader<incoming>,
                                 public std::enable_shared_from_this<connection_factory> {
 public:
  struct recipe {
    std::shared_ptr<group_core> workers;  ///< Shared, because the listener's group may outlive the workers'.
    bool stays_on_listeners_loop;
    bool is_adopted;  ///< Connections may have come before the listener had its options.
    address bound;
    channel_options options;
    socket_options socket;
    pipeline_builder build;
  };

  explicit connection_factory(recipe how) : how_(std::move(how)), settings_(how_.workers->size()) {}

  void on_read(context& ctx, incoming connection) override;

 private:
  void open_channel(loop_core& loop, incoming connection) noexcept;
  channel_core& make_channel(loop_core& loop, incoming& connection);

  const recipe how_;
  std::vector<counted<channel_settings>> settings_;  // Each working loop uses the one at its index.
};

}  // namespace sluice::detail
