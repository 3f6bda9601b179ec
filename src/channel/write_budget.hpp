#pragma once

#include <cstddef>

#include "base/counter.hpp"
#include "base/intrusive_list.hpp"

namespace sluice::detail {

class channel_core;

/// Keeps the write queues of one loop, together, within `loop_options::write_budget`.
class write_budget {
 public:
  /// One channel's share.
  class account : public list_link<account> {
    friend class write_budget;
    channel_core* owner_ = nullptr;
    std::size_t bytes_ = 0;
  };

  /// Records what a stalled channel has queued, or with 0 that it is not stalled. Past the budget, this
  /// aborts the largest, which may be `owner`.
  static void update(channel_core& owner, account& share, std::size_t bytes);

 private:
  void enforce(const counter& total, std::size_t budget);

  intrusive_list<account> stalled_;
};

}  // namespace sluice::detail
