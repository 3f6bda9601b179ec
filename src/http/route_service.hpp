#pragma once

#include <list>
#include <memory>
#include <optional>

#include "http/dispatch.hpp"
#include "http/exchange_state.hpp"

namespace sluice::http::detail {

inline error client_has_gone() { return {errc::closed, "answer a request", "the client has gone"}; }

/// A channel's requests that are in progress. It writes their answers in order.
///
/// Only requests that change nothing and have no body run side by side (RFC 9112, section 9.3.2). Any other
/// waits until it is alone. An answer goes only to a channel that is writable, so however many are ready,
/// they never reach its limit together.
class route_service {
 public:
  route_service(context& ctx, std::shared_ptr<const route_table> routes) noexcept
      : ctx_(ctx), routes_(std::move(routes)) {}

  const std::shared_ptr<const route_table>& routes() const noexcept { return routes_; }
  bool is_busy() const noexcept { return !open_.empty() || first_ignored_; }

  void accept(request_head head);
  std::shared_ptr<exchange_state> open(request asked);
  void receive(bytes piece);
  void receive_end(headers trailers);
  void wake_writers();
  void note_shutdown();
  bool is_shutting_down() const noexcept { return is_shutting_down_; }

  /// Whether answers are piling up. No further one should be made then, but for the one whose turn it is.
  bool is_congested() const noexcept { return holds_too_much_ || !ctx_.is_writable(); }

  /// The connection ends before that request. An offloaded router may still get it, earlier ones and later
  /// ones.
  void ignore_from(std::uint32_t number) noexcept;

  /// The same, when the codec answers it.
  void forget(std::uint32_t number, const error& cause);
  void cancel_all(const error& cause);

  /// Call it after anything that may let an answer go, or start or end a pause.
  void advance();

 private:
  bool ignores(std::uint32_t number) const noexcept;
  void start(request_head head);
  std::shared_ptr<exchange_state> receiver() const noexcept;

  context& ctx_;
  std::shared_ptr<const route_table> routes_;
  std::list<std::shared_ptr<exchange_state>> open_;
  std::optional<request_head> waiting_;
  std::optional<std::uint32_t> first_ignored_;
  std::uint64_t skipped_ = 0;
  std::uint32_t newest_ = 0;
  bool holds_too_much_ = false;
  bool is_advancing_ = false;
  bool is_shutting_down_ = false;
};

}  // namespace sluice::http::detail
