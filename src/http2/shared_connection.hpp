#pragma once

#include <functional>
#include <memory>

#include <sluice/http2/client.hpp>

#include "http2/client_connection.hpp"

namespace sluice::http2::detail {

using loan = std::unique_ptr<http::channel_loan>;

/// Stays behind the codec of a client's connection, lends its streams, and sends it away when its time is up.
class shared_connection final : public handler, public std::enable_shared_from_this<shared_connection> {
 public:
  explicit shared_connection(const connection_options& options);

  /// Adds the codec and itself.
  void join(pipeline& handlers) { handlers.add(codec_).add(shared_from_this()); }

  /// Keeps its place in the pool for life. It goes away once `supplier_gone` completes.
  void adopt(loan place, const future<void>& supplier_gone, std::function<void()> on_change);

  bool takes_streams() const noexcept { return ctx_ != nullptr && protocol_.takes_streams(); }
  bool has_room() const noexcept { return ctx_ != nullptr && protocol_.has_room(); }
  std::uint64_t reads() const noexcept { return protocol_.reads(); }
  loan lend();
  void go_away() { protocol_.go_away(); }

  void on_added(context& ctx) override;
  void on_error(context& ctx, const error& failure) override;
  void on_removed(context& ctx) override;

 private:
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
  time_point last_used_;
};

}  // namespace sluice::http2::detail
