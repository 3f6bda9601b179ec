#include <deque>
#include <map>
#include <mutex>

#include <sluice/transport/incoming.hpp>

#include "transport/in_process/doorbell.hpp"
#include "transport/in_process/in_process.hpp"

namespace sluice::detail {
namespace {

/// Each simulation has names of its own.
using listener_name = std::pair<const simulator*, std::string>;

listener_name name_of(const address& where) { return {simulator::current(), std::string(where.name())}; }

class in_process_listener;

/// Its mutex also guards the listeners' backlogs.
struct directory {
  /// Never destroyed, because a group with static storage may outlast it.
  static directory& get() {
    static auto* const only = new directory;
    return *only;
  }

  std::mutex mutex;
  std::map<listener_name, in_process_listener*> listeners;
};

class in_process_listener final : public channel_driver {
 public:
  in_process_listener(const address& where, std::size_t backlog)
      : where_(where), name_(name_of(where)), backlog_limit_(backlog) {
    const std::scoped_lock lock(directory::get().mutex);
    if (!directory::get().listeners.emplace(name_, this).second) {
      throw error(std::errc::address_in_use, "bind " + where.to_string());
    }
  }

  ~in_process_listener() override { close(true); }

  /// Call it with the directory's mutex held. Returns null if the backlog is full.
  std::unique_ptr<channel_driver> connect() {
    if (backlog_.size() == backlog_limit_) return nullptr;
    auto [client, server] = make_in_process_pair(where_);
    backlog_.push_back(std::move(server));
    bell_->ring();
    return std::move(client);
  }

  driver_traits traits() const override { return {.local = where_, .is_connection = false}; }

  void start(driver_link link) override {
    bell_->install(loop_core::of(link.loop()), [this, link] { accept(link); });
  }

  void set_receiving(bool on) noexcept override {
    accepting_ = on;
    if (on) bell_->ring();
  }

  void close(bool /*with_reset*/) noexcept override {
    if (std::exchange(is_closed_, true)) return;
    accepting_ = false;
    bell_->remove();
    const std::scoped_lock lock(directory::get().mutex);
    directory::get().listeners.erase(name_);
  }

 private:
  void accept(const driver_link& link) {
    constexpr unsigned most_in_a_turn = 64;
    for (unsigned accepted = 0; accepting_; ++accepted) {
      std::unique_lock lock(directory::get().mutex);
      if (backlog_.empty()) break;
      if (accepted == most_in_a_turn) {
        bell_->ring();
        break;
      }
      incoming oldest{.remote = address::in_process({}), .driver = std::move(backlog_.front())};
      backlog_.pop_front();
      lock.unlock();
      link.receive(std::move(oldest));
    }
    link.end_batch();
  }

  const address where_;
  const listener_name name_;
  const std::size_t backlog_limit_;
  const std::shared_ptr<doorbell> bell_ = std::make_shared<doorbell>();
  std::deque<std::unique_ptr<channel_driver>> backlog_;
  bool accepting_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<channel_driver> listen_in_process(const address& where, int backlog) {
  if (backlog < 1)
    throw error(std::errc::invalid_argument, "bind " + where.to_string() + ": set backlog",
                "it must be positive");
  return std::make_unique<in_process_listener>(where, static_cast<std::size_t>(backlog));
}

std::unique_ptr<channel_driver> connect_in_process(const address& remote) {
  const std::string doing = "connect " + remote.to_string();
  const std::scoped_lock lock(directory::get().mutex);
  const auto found = directory::get().listeners.find(name_of(remote));
  if (found == directory::get().listeners.end()) throw error(std::errc::connection_refused, doing);
  if (auto client = found->second->connect()) return client;
  throw error(std::errc::connection_refused, doing, "the listener's backlog is full");
}

}  // namespace sluice::detail
