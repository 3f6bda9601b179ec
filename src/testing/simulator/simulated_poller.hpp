#pragma once

#include <memory>
#include <vector>

#include <sluice/buffer/buffer.hpp>

#include "base/intrusive_list.hpp"
#include "loop/poller.hpp"
#include "loop/watcher.hpp"
#include "testing/simulator/simulated_network.hpp"

namespace sluice::detail {

class simulated_poller;

/// What a simulated poller serves.
class simulated_target : public std::enable_shared_from_this<simulated_target> {
 public:
  virtual ~simulated_target() = default;

  /// Has `serve` called in the next turn, if there is something to do then.
  void mark();

 protected:
  explicit simulated_target(simulated_poller& poller) noexcept : poller_(poller) {}

  simulated_poller& poller() const noexcept { return poller_; }
  simulated_network& network() const noexcept;

 private:
  friend class simulated_poller;

  virtual bool is_ready() const noexcept = 0;
  virtual void serve() = 0;

  simulated_poller& poller_;
  bool is_marked_ = false;
};

/// The third poller. It takes the liberties of one of the real two: as epoll, a send is over when it returns;
/// as io_uring, it happens at the next wait, and input can come after a stop.
class simulated_poller final : public poller, public list_link<simulated_poller> {
 public:
  simulated_poller(simulated_network& network, poller_kind imitated) noexcept
      : network_(network), kind_(imitated) {}

  void wait(duration timeout) override;
  bool dispatch() override;
  void wake() noexcept override;

  poller_kind kind() const noexcept override { return kind_; }
  system_result<stream*> open_stream(descriptor socket, stream::events& owner) override;
  system_result<acceptor*> open_acceptor(descriptor socket, acceptor::events& owner) override;
  void rebuild() override {}

  /// It must be closed before this poller ends.
  std::unique_ptr<watcher> make_watcher();

  // For its targets.

  simulated_network& network() const noexcept { return network_; }
  void submit(task_function request) { requests_.push_back(std::move(request)); }

  /// Reads into a block that all streams share.
  system_result<bytes> receive(tcp_end& from);

 private:
  friend class simulated_target;

  simulated_network& network_;
  poller_kind kind_;
  bool is_woken_ = false;
  std::vector<task_function> requests_;
  std::vector<std::shared_ptr<simulated_target>> marked_;
  buffer input_;
};

}  // namespace sluice::detail
