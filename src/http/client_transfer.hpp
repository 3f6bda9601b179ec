#pragma once

#include <memory>
#include <optional>

#include "http/client_attempt.hpp"
#include "http/client_course.hpp"
#include "http/client_download.hpp"

namespace sluice::http::detail {

/// One call of a client, through its retries and redirects.
///
/// Once it is launched it belongs to its loop. Callers reach it only by tasks and listeners, also from that
/// loop, so no code of theirs can enter it in the middle of a step.
class client_transfer final : public client_attempt::listener,
                              public std::enable_shared_from_this<client_transfer> {
 public:
  /// Throws if the request cannot be sent.
  client_transfer(std::shared_ptr<channel_supplier> channels, std::shared_ptr<const client_options> options,
                  client_request request, client_upload body);
  virtual ~client_transfer() = default;

  // For the thread that has made it.

  request_writer make_writer();
  future<response> launch_whole();
  future<response_stream> launch_streamed();

  // For any thread.

  event_loop& home() const noexcept { return home_; }
  headers trailers() const { return download_.trailers(); }
  [[nodiscard]] result<void> post(std::move_only_function<void(client_transfer&)> step);

  // For its loop.

  void read(promise<std::optional<bytes>> reader, body_queue::reach wanted);
  void gather(promise<response> whole, std::size_t limit);
  void write(chain piece, promise<void> writer);
  void finish_body(headers trailers, promise<void> sent);

 private:
  void on_interim(const response_head& head) override;
  void on_head(response_head head) override;
  void on_piece(bytes piece) override;
  void on_response_end(headers trailers) override;
  void on_over(const result<void>& outcome, request_fate fate) override;

  template <class T>
  future<T> launch(future<T> outcome);
  template <class T>
  void end_if_cancelled(const future<T>& outcome);
  template <class Step>
  void fail_on_exception(Step step);

  void start();
  void acquire(channel_supplier::demand wanted);
  void on_acquired();
  void hand_out_stream();
  void serve();
  void end(const result<void>& outcome);
  error described(const error& cause) const;

  const std::shared_ptr<channel_supplier> channels_;
  const std::shared_ptr<const client_options> options_;
  const std::function<void(const response_head&)> on_interim_;
  client_upload upload_;
  client_course course_;
  client_download download_;
  event_loop& home_;

  std::optional<promise<response_stream>> streamed_;
  std::optional<future<void>> writer_;
  std::optional<future<std::unique_ptr<channel_loan>>> loan_;
  std::shared_ptr<client_attempt> attempt_;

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
