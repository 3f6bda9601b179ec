#pragma once

#include <memory>
#include <optional>

#include <sluice/channel/channel_driver.hpp>
#include <sluice/channel/channel_options.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/transport/resolver.hpp>
#include <sluice/transport/socket_options.hpp>

#include "channel/channel_terms.hpp"
#include "loop/loop_core.hpp"
#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

struct connect_request {
  endpoint remote;
  std::optional<endpoint> behind_proxy = {};  ///< The destination, if `remote` is a proxy.
  address local = {};
  duration timeout = duration::max();
  duration attempt_delay = {};
  std::shared_ptr<resolver> names = nullptr;  ///< Null for the system's.
  socket_options socket = socket_options();
  channel_options options;
  pipeline_builder build;

  // Either is a connection that stands already.
  std::unique_ptr<channel_driver> driver = nullptr;
  std::optional<descriptor> adopted = {};

  channel_role role = channel_role::client;
};

/// The one place where an address becomes a connection. It is for the loop's thread, and dropping it gives
/// up.
class connect_attempt {
 public:
  /// Gets one call, in a later turn, and may drop the attempt in it.
  class listener {
   public:
    virtual void on_connected(connect_attempt& attempt) = 0;
    virtual void on_failed(const connect_attempt* attempt, const error& cause) = 0;

   protected:
    ~listener() = default;
  };

  /// Throws if it fails at once. `request` must outlast it.
  connect_attempt(loop_core& loop, const address& remote, const connect_request& request, listener& told);
  connect_attempt(const connect_attempt&) = delete;
  connect_attempt& operator=(const connect_attempt&) = delete;
  ~connect_attempt();

  const address& remote() const noexcept { return remote_; }

  /// After `on_connected`: the channel, which the caller must open.
  channel_core& make_channel();

 private:
  void begin(listener& told, duration next_pause);
  void finish(listener& told);

  loop_core& loop_;
  const connect_request& request_;
  address remote_;
  bound_socket own_;
  descriptor_watch watch_;
  timer retry_;
};

}  // namespace sluice::detail
