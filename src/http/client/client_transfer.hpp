#pragma once

#include <memory>
#include <optional>

#include "http/client/client_attempt.hpp"
#include "http/client/client_course.hpp"
#include "http/client/client_download.hpp"

namespace sluice::http::detail {

/// What a client's transfers on one loop keep alive. Its count of references has a cache line to itself.
struct alignas(64) client_setting {
  std::shared_ptr<channel_supplier> channels;
  client_options options;
};

/// One call of a client, through its retries and redirects.
///
/// Once it is launched it belongs to its loop. Callers reach it only by tasks and listeners, also from that
/// loop, so no code of theirs can enter it in the middle of a step.
class client_transfer final : public client_attempt::listener,
                              public std::enable_shared_from_this<client_transfer> {
 public:
  /// Throws if the request cannot be sent.
  client_transfer(std::shared_ptr<const client_setting> setting, event_loop& home, url&& destination,
                  client_request& request, client_upload&& body);
  virtual ~client_transfer() = default;

  // For the thread that has made it.

  request_writer make_writer();
  future<response> launch_whole();
  future<response_stream> launch_streamed();

  // For any thread.

  event_loop& home() const noexcept { return home_; }
  headers trailers() const { return download_.trailers(); }

  template <class Step>
  [[nodiscard]] result<void> post(Step step) {
    // A full loop may have the caller run the task, which happens before `try_execute` returns.
    struct errand {
      void operator()() { self->home_.in_loop() ? step(*self) : void(*was_handed_back = true); }

      std::shared_ptr<client_transfer> self;
      bool* was_handed_back;
      [[no_unique_address]] Step step;  // Then one that captures nothing needs no allocation.
    };
    bool was_handed_back = false;
    result<void> taken = home_.try_execute(errand{shared_from_this(), &was_handed_back, std::move(step)});
    if (!was_handed_back) return taken;
    return std::unexpected(error(errc::queue_full, "execute on " + home_.name()));
  }

  // For its loop.

  void read(promise<std::optional<bytes>> reader, body_queue::reach wanted);
  void gather(promise<response> whole, std::size_t limit);
  void write(chain piece, promise<void> writer);
  void finish_body(headers trailers, promise<void> sent);

 private:
  enum class occasion : std::uint8_t { first, redirect, retry };

  void on_begun(client_attempt& attempt) override { attempt_ = &attempt; }
  void on_interim(const response_head& head) override;
  void on_head(response_head&& head) override;
  void on_piece(bytes piece) override;
  void on_response_end(headers trailers) override;
  void on_over(const result<void>& outcome, request_fate fate) override;

  template <class Step>
  void fail_on_exception(Step step);

  void launch();
  void start();
  template <class T>
  void end_if_cancelled(const future<T>& outcome);
  void acquire(occasion why);
  void on_acquired();
  void hand_out_stream();
  void serve();
  void end(const result<void>& outcome);
  error described(const error& cause) const;

  const client_options& options() const noexcept { return setting_->options; }

  const std::shared_ptr<const client_setting> setting_;
  const std::function<void()> on_attempt_;
  const std::function<void(const response_head&)> on_interim_;
  client_upload upload_;
  client_course course_;
  client_download download_;
  event_loop& home_;

  std::optional<promise<response_stream>> streamed_;
  std::optional<future<void>> writer_;
  std::optional<future<std::unique_ptr<channel_loan>>> loan_;
  client_attempt* attempt_ = nullptr;  // Its pipeline owns it, and it tells of its end before that.

  // Until the end, these keep it alive.
  subscription taker_leaves_;
  subscription writer_leaves_;
  subscription loan_comes_;
  timer deadline_;

  unsigned retries_ = 0;
  bool is_redirected_ = false;
  bool has_response_ended_ = false;
  bool is_over_ = false;
};

}  // namespace sluice::http::detail
