#pragma once

// The keys of `kv`. All loops share them, in shards that have a lock each.

#include <malloc.h>
#include <tsl/robin_set.h>

#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "item.hpp"

namespace kv {

/// Lets a map of strings be searched with a view.
struct text_hash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

class store {
  static std::string_view key_of(std::string_view key) { return key; }
  static std::string_view key_of(const std::unique_ptr<item>& any) { return any->key(); }

  struct key_hash {
    std::size_t operator()(const auto& any) const { return text_hash()(key_of(any)); }
  };
  struct same_key {
    using is_transparent = void;
    bool operator()(const auto& left, const auto& right) const { return key_of(left) == key_of(right); }
  };

  /// A flat table of pointers and hashes. It is small enough to stay in the cache, and leads to no wrong
  /// item.
  using item_set =
      tsl::robin_set<std::unique_ptr<item>, key_hash, same_key, std::allocator<std::unique_ptr<item>>, true>;

 public:
  /// The sole use of some keys, so that a command is atomic. An item may go at the next call.
  class access {
   public:
    /// Locks in one order, so that two commands cannot wait for each other.
    access(store& all, std::span<const std::string_view> keys) : all_(all) {
      for (const std::string_view key : keys) locked_ |= 1U << shard_of(key);
      for_each_lock([](std::mutex& each) { each.lock(); });
    }
    access(store& all, std::string_view key) : access(all, std::span(&key, 1)) {}
    access(const access&) = delete;
    access& operator=(const access&) = delete;
    ~access() {
      for_each_lock([](std::mutex& each) { each.unlock(); });
    }

    /// Null if there is none, or its time is up though its timer has not run yet.
    item* find(std::string_view key) {
      item_set& items = items_with(key);
      const auto found = items.find(key);
      if (found == items.end()) return nullptr;
      if ((*found)->deadline == never || (*found)->deadline > now()) return found->get();
      erase(items, found);
      return nullptr;
    }

    /// `old` is what `find` has given for the key, which keeps its deadline.
    item& put(std::string_view key, item* old, std::string_view text) {
      if (old != nullptr && old->try_to_overwrite(text)) return *old;
      std::unique_ptr<item> made = item::make(key, text);
      if (old != nullptr) {
        made->deadline = old->deadline;
        made->expiry = std::move(old->expiry);
        items_with(key).erase(key);
      }
      return **items_with(key).insert(std::move(made)).first;
    }

    bool remove(std::string_view key) {
      if (find(key) == nullptr) return false;
      erase(items_with(key), items_with(key).find(key));
      return true;
    }

    /// Each key that expires has a timer, so its memory is freed whether or not anybody asks for it.
    void set_deadline(std::string_view key, item& its, sluice::time_point deadline) {
      if (deadline == its.deadline) return;
      its.deadline = deadline;
      std::exchange(its.expiry, {}).cancel();
      if (deadline == never) return;
      its.expiry = sluice::executor::current()->schedule(
          deadline - now(), [&all = all_, key = std::string(key)] { access(all, key).find(key); });
    }

   private:
    static sluice::time_point now() { return sluice::executor::current()->now(); }

    void erase(item_set& items, item_set::iterator place) {
      (*place)->expiry.cancel();
      items.erase(place);
      if (items.bucket_count() > 1024 + (8 * items.size())) items.rehash(0);
      all_.trim_soon();
    }

    item_set& items_with(std::string_view key) {
      const auto only = static_cast<std::size_t>(std::countr_zero(locked_));
      return all_.shards_[locked_ >> only == 1 ? only : shard_of(key)].items;
    }

    void for_each_lock(auto act) {
      for (unsigned left = locked_; left != 0; left &= left - 1)
        act(all_.shards_[static_cast<std::size_t>(std::countr_zero(left))].mutex);
    }

    store& all_;
    unsigned locked_ = 0;  // A bit for each shard.
  };

  std::size_t size() {
    std::size_t total = 0;
    for (shard& each : shards_) {
      const std::scoped_lock lock(each.mutex);
      total += each.items.size();
    }
    return total;
  }

 private:
  struct alignas(64) shard {
    std::mutex mutex;
    item_set items;
  };

  static constexpr std::size_t shard_count = 32;

  /// By the high bits, since a shard's table goes by the low ones.
  static std::size_t shard_of(std::string_view key) { return (text_hash()(key) >> 32) % shard_count; }

  /// glibc gives freed memory in the middle of its heap back to the system only when it is asked to.
  void trim_soon() {
    if (trim_is_due_ || trim_is_due_.exchange(true)) return;
    sluice::executor::current()->schedule(std::chrono::seconds(5), [this] {
      trim_is_due_ = false;
      malloc_trim(0);
    });
  }

  std::array<shard, shard_count> shards_;
  std::atomic<bool> trim_is_due_ = false;
};

}  // namespace kv
