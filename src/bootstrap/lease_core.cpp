#include <sluice/bootstrap/detail/lease_core.hpp>

#include <algorithm>

#include <sluice/base/require.hpp>

#include "bootstrap/pool_bucket.hpp"

namespace sluice::detail {
namespace {

const pooled_connection& checked(const std::shared_ptr<pooled_connection>& leased) noexcept {
  require(leased != nullptr, "this sluice::lease is empty: it was released, or moved from");
  return *leased;
}

bool was_answered(const counted<future_core>& reply) noexcept {
  if (!reply->is_done()) return false;
  const error* const failure = reply->failure();
  return failure == nullptr || *failure == errc::error_reply;
}

}  // namespace

lease_core& lease_core::operator=(lease_core&& other) noexcept {
  lease_core replaced(std::move(other));
  leased_.swap(replaced.leased_);
  calls_.swap(replaced.calls_);
  std::swap(is_in_exchange_, replaced.is_in_exchange_);
  return *this;
}

const channel& lease_core::connection() const noexcept { return checked(leased_).connection; }
void* lease_core::session() const noexcept { return checked(leased_).session.get(); }

void lease_core::note_call(future_core& reply) {
  // Only before it would grow, so that many calls at once take linear time.
  if (calls_.size() == calls_.capacity()) std::erase_if(calls_, was_answered);
  calls_.emplace_back(reply);
}

void lease_core::give_back() noexcept {
  if (!leased_) return;
  const bool is_reusable = !is_in_exchange_ && std::ranges::all_of(std::exchange(calls_, {}), was_answered);
  std::shared_ptr<pooled_connection> returned = std::move(leased_);
  loop_core& loop = loop_core::of(returned->connection.loop());
  if (loop.is_current()) return pool_bucket::take_back(*returned, is_reusable);
  // A loop that refuses this has closed its channels.
  loop.post(
      [returned = std::move(returned), is_reusable] { pool_bucket::take_back(*returned, is_reusable); });
}

}  // namespace sluice::detail
