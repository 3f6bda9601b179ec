#pragma once

#include <algorithm>

#include <sluice/buffer/chain.hpp>

#include "tls/engine.hpp"

namespace sluice::tls::detail {

/// Puts a turn's writes side by side, so that every record but the last is full. It holds one record
/// at most, and copies only what must be joined to another write.
class record_filler {
 public:
  bool empty() const noexcept { return gathered_.empty() && alone_.empty(); }

  /// Where a write can join the others, or null.
  buffer* gathering() noexcept {
    return !gathered_.empty() && gathered_.size() + gathered_.room() <= full_record ? &gathered_ : nullptr;
  }

  bool add_if_it_fits(const chain& data) {
    const bytes* const whole = data.if_contiguous();
    if (whole == nullptr || gathering() == nullptr || whole->size() > gathered_.room()) return false;
    gathered_.write(*whole);
    return true;
  }

  void add(chain data, engine& into) {
    while (!data.empty()) {
      bytes part = data.take_part();
      if (!empty()) {
        const std::size_t taken = std::min(part.size(), full_record - gathered_.size() - alone_.size());
        make_room(alone_.size() + taken);
        gathered_.write(std::exchange(alone_, {})).write(part.take(taken));
        if (gathered_.size() == full_record) flush(into);
      }
      if (const std::size_t whole = part.size() - (part.size() % full_record); whole != 0)
        into.encrypt(part.take(whole).view());
      if (!part.empty()) alone_ = std::move(part);
    }
  }

  void flush(engine& into) {
    if (!alone_.empty()) into.encrypt(std::exchange(alone_, {}).view());
    if (gathered_.empty()) return;
    usual_size_ = std::min(gathered_.size() + (gathered_.size() / 8), full_record);
    into.encrypt(std::exchange(gathered_, {}).view());
  }

 private:
  void make_room(std::size_t count) {
    if (gathered_.room() >= count) return;
    gathered_ = std::move(buffer(std::max(usual_size_, gathered_.size() + count)).write(gathered_));
  }

  // At most one of these has anything.
  bytes alone_;
  buffer gathered_;

  std::size_t usual_size_ = 0;  // The next turn is likely to be like the last, and then needs one block.
};

}  // namespace sluice::tls::detail
