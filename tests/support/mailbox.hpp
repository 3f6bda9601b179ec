#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "support/eventually.hpp"

namespace sluice::test {

/// Carries values from handlers to the test's thread, in order.
template <class T>
class mailbox {
 public:
  void put(T value) {
    const std::scoped_lock lock(mutex_);
    values_.push_back(std::move(value));
    arrived_.notify_one();
  }

  /// Waits for a value, and throws if patience runs out.
  T take() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, patience, [&] { return !values_.empty(); })) {
      throw std::runtime_error("the mailbox stayed empty");
    }
    T first = std::move(values_.front());
    values_.pop_front();
    return first;
  }

  bool empty() const {
    const std::scoped_lock lock(mutex_);
    return values_.empty();
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<T> values_;
};

}  // namespace sluice::test
