#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <sluice/http/versions.hpp>
#include <sluice/http2/client.hpp>

#include "http2/client/client_connection.hpp"

namespace sluice::http2::detail {

using loan = std::unique_ptr<http::channel_loan>;

/// Stays behind the codec of a client's connection, lends its streams, and sends it away when its time is up.
class shared_connection final : public handler, public std::enable_shared_from_this<shared_connection> {
 public:
  explicit shared_connection(const connection_options& options);

  /// Adds the codec and itself.
  void join(pipeline& handlers);

  /// Keeps its place in the pool for life. It goes away once `supplier_gone` completes. `on_change` is called
  /// whenever the next three may have changed, and for the first time from inside this call.
  void adopt(loan place, const future<void>& supplier_gone, std::function<void()> on_change);

  bool takes_streams() const noexcept { return protocol_.takes_streams(); }
  bool has_room() const noexcept { return !is_doubted_ && protocol_.has_room(); }

  /// Whether the server is awaited, so that a lack of room says nothing of its limit.
  bool awaits_word() const noexcept { return is_doubted_ || !protocol_.has_peers_settings(); }

  loan lend();
  void go_away() { protocol_.go_away(); }

  void on_added(context& ctx) override;
  void on_error(context& ctx, const error& failure) override;
  void on_removed(context& ctx) override;

 private:
  class stream_loan;

  void watch_input(context& ctx, bytes input);
  void note_cancel();
  void note_change();
  void check_idleness();

  const std::shared_ptr<client_codec> codec_;
  client_connection& protocol_;
  const duration idle_timeout_;
  const duration max_age_;
  context* ctx_ = nullptr;
  loan place_;
  subscription supplier_gone_;
  std::function<void()> on_change_;

  /// Until the first request is written, so that it is there to learn why a server turns us away.
  read_pause opening_pause_;
  timer idle_alarm_;
  time_point last_used_;
  std::optional<time_point> last_read_;
  bool is_doubted_ = false;
};

}  // namespace sluice::http2::detail
