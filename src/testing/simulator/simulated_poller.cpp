#include "testing/simulator/simulated_poller.hpp"

#include <map>

#include "loop/run_task.hpp"

namespace sluice::detail {
namespace {

/// Level-triggered, as the real ones are.
class simulated_watch final : public simulated_target {
 public:
  simulated_watch(simulated_poller& poller, int watched, watcher::callback on_ready)
      : simulated_target(poller), watched_(watched), on_ready_(std::move(on_ready)) {}

  void change(readiness interest) {
    interest_ = interest;
    mark();
  }

  void stop() {
    interest_ = {};
    if (simulated_socket* socket = network().find(watched_)) socket->on_change() = nullptr;
  }

 private:
  readiness found() const noexcept {
    const simulated_socket* const socket = network().find(watched_);
    if (socket == nullptr) return {};
    return {.readable = interest_.readable && socket->is_readable(),
            .writable = interest_.writable && socket->is_writable()};
  }

  bool is_ready() const noexcept override { return found().readable || found().writable; }
  void serve() override {
    run_task("a descriptor's callback", [&] { on_ready_(found()); });
  }

  int watched_;
  readiness interest_;
  watcher::callback on_ready_;
};

class simulated_watcher final : public watcher {
 public:
  explicit simulated_watcher(simulated_poller& poller) noexcept : poller_(&poller) {}

  std::uint64_t add(int watched, readiness interest, callback on_ready) override {
    const std::string doing = "watch descriptor " + std::to_string(watched);
    if (poller_ == nullptr) throw error(errc::stopped, doing);
    simulated_socket* const socket = poller_->network().find(watched);
    if (socket == nullptr)
      throw error(std::errc::not_supported, doing, "a simulation has no real descriptors");
    const auto added = std::make_shared<simulated_watch>(*poller_, watched, std::move(on_ready));
    socket->on_change() = [watch = added.get()] { watch->mark(); };
    added->change(interest);
    watches_.emplace(++last_key_, added);
    return last_key_;
  }

  void change(std::uint64_t key, readiness interest) override {
    if (const auto known = watches_.find(key); known != watches_.end()) known->second->change(interest);
  }

  void remove(std::uint64_t key) noexcept override {
    if (const auto known = watches_.extract(key)) known.mapped()->stop();
  }

  void close() override {
    poller_ = nullptr;
    while (!watches_.empty()) remove(watches_.begin()->first);
  }

 private:
  simulated_poller* poller_;
  std::map<std::uint64_t, std::shared_ptr<simulated_watch>> watches_;
  std::uint64_t last_key_ = 0;
};

}  // namespace

simulated_network& simulated_target::network() const noexcept { return poller_.network(); }

void simulated_target::mark() {
  if (!is_marked_ && is_ready()) {
    is_marked_ = true;
    poller_.marked_.push_back(shared_from_this());
  }
}

std::unique_ptr<watcher> simulated_poller::make_watcher() {
  return std::make_unique<simulated_watcher>(*this);
}

void simulated_poller::wait(duration timeout) {
  for (task_function& request : std::exchange(requests_, {})) request();
  network_.turns().wait_until([this] { return is_woken_ || !marked_.empty(); }, timeout,
                              turn_taker::patience::endless);
  is_woken_ = false;
}

void simulated_poller::wake() noexcept {
  network_.turns().require_own_thread();
  is_woken_ = true;
}

bool simulated_poller::dispatch() {
  std::vector<std::shared_ptr<simulated_target>> due = std::exchange(marked_, {});
  for (std::size_t i = 0; i < due.size(); ++i) {
    due[i].swap(due[network_.roll().between(i, due.size() - 1)]);
    simulated_target& next = *due[i];
    if (next.is_ready()) next.serve();
    next.is_marked_ = false;
    next.mark();
    if (network_.roll().chance(0.25)) network_.turns().yield();
  }
  return !due.empty();
}

system_result<bytes> simulated_poller::receive(tcp_end& from) {
  constexpr std::size_t read_size = std::size_t{32} << 10;
  input_.clear();
  if (input_.room() < read_size) input_ = buffer(2 * read_size);
  const system_result<std::size_t> count = from.receive(input_.prepare(read_size).first(read_size));
  if (!count) return std::unexpected(count.error());
  input_.commit(*count);
  return input_.take(*count);
}

}  // namespace sluice::detail
