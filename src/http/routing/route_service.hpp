#pragma once

#include <list>
#include <memory>
#include <optional>

#include "http/routing/dispatch.hpp"
#include "http/routing/exchange_state.hpp"

namespace sluice::http::detail {

inline error client_has_gone() { return {errc::closed, "answer a request", "the client has gone"}; }

/// A channel's requests that are in progress. It writes their answers in order.
///
/// Only requests that change nothing and have no body run side by side (RFC 9112, section 9.3.2). Any other
/// waits until it is alone. An answer goes only to a channel that is writable, so however many are ready,
/// they never reach its limit together.
class route_service : public pooled {
 public:
  route_service(context& ctx, const std::shared_ptr<const route_table>& routes);

  const std::shared_ptr<const route_table>& routes() const noexcept { return routes_; }
  bool has_unanswered() const noexcept { return !open_.empty(); }
  bool is_busy() const noexcept { return has_unanswered() || first_ignored_; }

  void accept(request_head&& head);
  void run(request&& asked, const route_form& chosen);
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

  /// An exchange holds output, or has put off its start.
  void note_held_up() noexcept { has_held_up_ = true; }

  /// Call it after anything that may let an answer go, or start or end a pause.
  void advance();

 private:
  using exchange_list =
      std::list<std::shared_ptr<exchange_state>, pooled_allocator<std::shared_ptr<exchange_state>>>;

  void look_at_held_up();
  bool ignores(std::uint32_t number) const noexcept;
  void start(request_head&& head);
  std::shared_ptr<exchange_state> open(request&& asked);
  void gather(request&& asked, const route_form& chosen);
  void refuse_gathered();
  void run_gathered(headers trailers);
  std::shared_ptr<exchange_state> receiver() const noexcept;

  context& ctx_;
  std::shared_ptr<const route_table> routes_;
  exchange_list open_;

  /// A request whose route takes it whole, until it is. It is alone, and needs no exchange so far.
  std::optional<message_gatherer<request>> unfinished_;
  const route_form* route_of_unfinished_ = nullptr;

  std::optional<request_head> waiting_;
  std::optional<std::uint32_t> first_ignored_;
  std::uint64_t skipped_ = 0;
  std::uint32_t newest_ = 0;
  bool has_held_up_ = false;
  bool holds_too_much_ = false;
  bool is_advancing_ = false;
  bool is_shutting_down_ = false;
};

}  // namespace sluice::http::detail
