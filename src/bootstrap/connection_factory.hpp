#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/transport/incoming.hpp>
#include <sluice/transport/socket_options.hpp>

#include "channel/channel_settings.hpp"
#include "loop/group_core.hpp"

namespace sluice::detail {

/// The last handler of a server's listeners. It gives each connection a loop and a channel there.
///
/// The listeners own it, and so do the connections that are on their way. The workers' shutdown waits for it.
class connection_factory final : public reader<incoming>,
                                 public std::enable_shared_from_this<connection_factory> {
 public:
  struct recipe {
    std::shared_ptr<group_core> workers;  ///< Shared, because the listener's group may outlive the workers'.
    bool stays_on_listeners_loop;
    bool accepts_by_itself;  ///< A manual loop may never run again, so nobody can wait for its listener.
    bool is_adopted;         ///< Connections may have come before the listener had its options.
    address bound;
    channel_options options;
    socket_options socket;
    pipeline_builder build;
  };

  explicit connection_factory(recipe how);

  void on_read(context& ctx, incoming connection) override;
  void on_shutdown(context& ctx) override;

 private:
  void open_channel(loop_core& loop, incoming connection) noexcept;
  channel_core& make_channel(loop_core& loop, incoming& connection);

  std::optional<group_core::intake> intake_;  // First, so that what the builder holds is gone before it.
  const recipe how_;
  std::vector<counted<channel_settings>> settings_;  // Each working loop uses the one at its index.
};

}  // namespace sluice::detail
