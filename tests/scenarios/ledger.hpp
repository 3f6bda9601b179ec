#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/scenario.hpp"

namespace sluice::test {

/// What one side of a connection has written, to hold against what the other gets.
class ledger {
 public:
  ledger(simulation& sim, std::string name) : sim_(sim), name_(std::move(name)) {}

  /// Returns the next message, which is printable and tells its number. One that `is_owed` was written while
  /// the channel was bound to take it.
  std::string add(std::size_t size, bool is_owed);
  std::size_t count() const noexcept { return entries_.size(); }

  /// The library has said of this message that none of it will be sent, or that all of it was.
  void note_withdrawn(std::size_t number);
  void note_sent(std::size_t number) { entries_[number].is_owed = true; }

  /// Checks that it is intact, new, and in its place.
  void receive(std::string_view message);

  /// Checks that all that is owed has come. `because` says why it should have.
  void expect_complete(std::string_view because) const;
  bool has_lost_any() const;

 private:
  struct entry {
    std::size_t size;
    bool is_owed;
    bool is_withdrawn = false;
    bool has_arrived = false;

    bool is_missing() const noexcept { return !is_withdrawn && !has_arrived; }
  };

  void fail(std::size_t number, const std::string& what) const;

  simulation& sim_;
  std::string name_;
  std::vector<entry> entries_;
};

}  // namespace sluice::test
