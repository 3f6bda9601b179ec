#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <sluice/handler/output_watch.hpp>
#include <sluice/http/client.hpp>
#include <sluice/http/versions.hpp>

#include "http/client/client_upload.hpp"
#include "http/http1/unframed_body.hpp"

namespace sluice::http::detail {

/// Whether a channel's error says that the other side has gone.
inline bool is_loss_of_connection(const error& failure) noexcept {
  return failure == std::errc::connection_reset || failure == std::errc::broken_pipe;
}

/// One request on one channel, whose last handler it is for that long. It sends the body, keeps the time, and
/// decides whether the channel goes back.
class client_attempt final : public reader<response_head&&, bytes, body_end>, public observer<unframed_body> {
 public:
  /// It may call any of the attempt's methods from inside these.
  class listener {
   public:
    virtual void on_begun(client_attempt& attempt) = 0;
    virtual void on_interim(const response_head& head) = 0;
    virtual void on_head(response_head&& head) = 0;
    virtual void on_piece(bytes piece) = 0;
    virtual void on_response_end(headers trailers) = 0;

    /// The last call, which can be later than the response's end if the request was still being sent.
    virtual void on_over(const result<void>& outcome, request_fate fate) = 0;

   protected:
    ~listener() = default;
  };

  /// `told` keeps `body` and `options` alive.
  client_attempt(std::unique_ptr<channel_loan> loan, request_head head, std::shared_ptr<listener> told,
                 client_upload& body, const client_options& options) noexcept
      : loan_(std::move(loan)),
        head_(std::move(head)),
        told_(std::move(told)),
        body_(body),
        options_(options) {}

  /// Moves it into its channel's pipeline.
  static void start(client_attempt&& fresh);

  /// The body has more to send.
  void send_more();

  /// Whether the server has refused the body before it was sent.
  bool withholds_body() const noexcept { return sending_ == sending::withheld; }

  void set_paused(bool on);

  /// The response's body is of no use. It ends with what has come already, which may save the connection.
  void skip_response() noexcept { is_skipping_ = true; }

  /// Ends it, and tells nobody.
  void cancel() { leave(); }

  void on_added(context& ctx) override;
  void on_active(context& ctx) override;
  void on_read(context& ctx, response_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;
  void on_event(context& /*ctx*/, const unframed_body& /*notice*/) override { may_end_with_reset_ = true; }
  void on_read_complete(context& ctx) override;
  void on_writability_changed(context& ctx) override;
  void on_error(context& ctx, const error& failure) override;
  void on_shutdown(context& ctx) override;
  void on_input_closed(context& ctx) override;
  void on_removed(context& ctx) override;

 private:
  enum class sending : std::uint8_t { awaits_go_ahead, body, last_bytes, done, withheld };
  enum class receiving : std::uint8_t { head, body, done };

  struct awaited_step {
    duration limit;
    std::string_view doing;
    std::string_view complaint;
  };

  void go_ahead();
  void on_sent(const result<void>& outcome);
  void end_response(headers trailers);
  void end(const result<void>& outcome, request_fate fate = request_fate::unknown);
  void leave();

  // The timeouts (client_attempt_clock.cpp).
  void note_progress() { progress_ = ctx_->loop().now(); }
  void note_reads() {
    if (std::exchange(has_read_, false)) note_progress();
  }
  void look_again(duration left);
  std::optional<awaited_step> what_is_awaited() const;
  void check_time();

  std::unique_ptr<channel_loan> loan_;  // Null once it is over.
  request_head head_;
  std::shared_ptr<listener> told_;
  client_upload& body_;
  const client_options& options_;

  context* ctx_ = nullptr;
  work_token work_;
  read_pause pause_;
  subscription last_bytes_;
  timer go_ahead_alarm_;
  timer alarm_;
  time_point progress_;
  std::optional<output_watch> output_;  // If the body is large enough to matter.
  sending sending_ = sending::awaits_go_ahead;
  receiving receiving_ = receiving::head;
  bool is_accepted_ = false;
  bool may_end_with_reset_ = false;
  bool is_skipping_ = false;
  bool has_read_ = false;  // Progress whose time is still to be noted.
};

}  // namespace sluice::http::detail
