#include <deque>
#include <mutex>

#include "transport/in_process/doorbell.hpp"
#include "transport/in_process/in_process.hpp"

namespace sluice::detail {
namespace {

/// What goes one way, and the bell of the end that it goes to.
struct lane {
  /// As a socket's buffer, by size hints. A larger message goes alone.
  static constexpr std::size_t window = std::size_t{128} << 10;

  const std::shared_ptr<doorbell> receiver = std::make_shared<doorbell>();
  std::mutex mutex;
  std::deque<stored_message> messages;
  std::size_t size = 0;
  bool has_fin = false;
  bool has_reset = false;
  bool receiver_is_gone = false;
};

class in_process_end final : public channel_driver {
 public:
  in_process_end(std::shared_ptr<lane> in, std::shared_ptr<lane> out, driver_traits traits)
      : in_(std::move(in)), out_(std::move(out)), traits_(std::move(traits)) {}

  /// One that is dropped before it has a channel refuses its peer.
  ~in_process_end() override { close(true); }

  driver_traits traits() const override { return traits_; }

  void start(driver_link link) override {
    in_->receiver->install(loop_core::of(link.loop()), [this, link] {
      link.resume_sending();
      deliver(link);
    });
  }

  void set_receiving(bool on) noexcept override {
    receiving_ = on;
    if (on) in_->receiver->ring();
  }

  bool takes(const any_message& /*message*/) const noexcept override { return true; }

  void send_messages(outgoing_messages waiting) override {
    std::unique_lock lock(out_->mutex);
    if (out_->receiver_is_gone) throw error(std::errc::broken_pipe, "write");
    std::size_t moved = 0;
    for (; out_->size < lane::window && waiting.at(moved) != nullptr; ++moved) {
      out_->size += out_->messages.emplace_back(waiting.at(moved)->reference()).size_hint();
    }
    lock.unlock();
    if (moved != 0) out_->receiver->ring();
    for (; moved != 0; --moved) waiting.pop();
  }

  void send_fin() noexcept override { end_output(&lane::has_fin); }

  void close(bool with_reset) noexcept override {
    if (std::exchange(is_closed_, true)) return;
    receiving_ = false;
    in_->receiver->remove();
    std::deque<stored_message> unread;  // Their destructors run with no lock held.
    {
      const std::scoped_lock lock(in_->mutex);
      in_->receiver_is_gone = true;
      unread.swap(in_->messages);
    }
    end_output(with_reset ? &lane::has_reset : &lane::has_fin);
  }

 private:
  void end_output(bool lane::* how) {
    std::unique_lock lock(out_->mutex);
    (*out_).*how = true;
    lock.unlock();
    out_->receiver->ring();
  }

  /// As on a socket, what came before a reset is delivered first, and a FIN hides a later reset.
  void deliver(const driver_link& link) {
    if (!receiving_) return;
    std::unique_lock lock(in_->mutex);
    const bool takes_more = taken_.empty();
    const bool was_full = takes_more && std::exchange(in_->size, 0) >= lane::window;
    if (takes_more) taken_.swap(in_->messages);
    const bool is_last = in_->messages.empty();
    const bool has_fin = in_->has_fin;
    const bool has_reset = in_->has_reset;
    lock.unlock();
    if (was_full) out_->receiver->ring();
    if (!is_last) in_->receiver->ring();

    while (receiving_ && !taken_.empty()) {
      const stored_message oldest = std::move(taken_.front());
      taken_.pop_front();
      const chain* const data = oldest.get_if<chain>();
      data != nullptr ? link.receive(data->flatten()) : link.receive(any_message(oldest.reference()));
    }
    link.end_batch();
    if (!is_last || !taken_.empty()) return;
    if (has_fin) return link.end_input();
    if (has_reset) link.fail(error(std::errc::connection_reset, "read"));
  }

  std::shared_ptr<lane> in_;
  std::shared_ptr<lane> out_;
  driver_traits traits_;
  std::deque<stored_message> taken_;
  bool receiving_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::array<std::unique_ptr<channel_driver>, 2> make_in_process_pair(const address& server) {
  const auto up = std::make_shared<lane>();
  const auto down = std::make_shared<lane>();
  const address client = address::in_process({});
  return {std::make_unique<in_process_end>(down, up, driver_traits{.local = client, .remote = server}),
          std::make_unique<in_process_end>(up, down, driver_traits{.local = server, .remote = client})};
}

}  // namespace sluice::detail
