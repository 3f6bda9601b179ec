#include "channel/write_budget.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include <sluice/loop/loop_local.hpp>

#include "channel/channel_core.hpp"

namespace sluice::detail {

void write_budget::update(channel_core& owner, account& share, std::size_t bytes) {
  if (bytes == share.bytes_) return;
  auto& self = loop_singleton<write_budget>();
  counter& total = owner.loop().counters().queued_bytes;

  const bool grew = bytes > share.bytes_;
  total.set(total.get() - share.bytes_ + bytes);
  share.owner_ = &owner;
  share.bytes_ = bytes;
  share.unlink();
  if (bytes != 0) self.stalled_.push_back(share);

  const std::size_t budget = owner.loop().options().write_budget;
  if (grew && total.get() > budget) self.enforce(total, budget);
}

void write_budget::enforce(const counter& total, std::size_t budget) {
  std::vector<account*> largest_first;
  stalled_.for_each([&](account& share) { largest_first.push_back(&share); });
  std::ranges::sort(largest_first, std::greater(), &account::bytes_);

  // It frees a little more than it must, so that the next write does not sort them all again.
  const std::size_t target = budget - (budget / 16);
  for (account* share : largest_first) {
    if (total.get() <= target) return;
    share->owner_->abort_and_report(error(errc::write_limit, "write",
                                          "the loop's queues passed their budget of " +
                                              std::to_string(budget) + " bytes, and this one, of " +
                                              std::to_string(share->bytes_) + ", was the largest"));
  }
}

}  // namespace sluice::detail
