#include "scenarios/ledger.hpp"

#include <charconv>
#include <random>

namespace sluice::test {
namespace {

constexpr std::size_t number_width = 4;

std::string message_for(std::size_t number, std::size_t size) {
  static const std::string letters = [] {
    std::string made(std::size_t{1} << 17, ' ');
    std::minstd_rand engine;
    for (char& each : made) each = static_cast<char>('a' + (engine() % 26));
    return made;
  }();
  std::string message = std::to_string(number);
  message.resize(number_width, ' ');
  return message.append(letters, number * 61 % 4096, size);
}

}  // namespace

std::string ledger::add(std::size_t size, bool is_owed) {
  entries_.push_back({.size = size, .is_owed = is_owed});
  return message_for(entries_.size() - 1, size);
}

void ledger::note_withdrawn(std::size_t number) {
  entries_[number].is_withdrawn = true;
  if (entries_[number].has_arrived) fail(number, "was withdrawn after it had arrived");
}

void ledger::receive(std::string_view message) {
  std::size_t number = entries_.size();
  std::from_chars(message.begin(), message.end(), number);
  if (number >= entries_.size() || message != message_for(number, entries_[number].size)) {
    return fail(number, "is garbled: " + std::string(message.substr(0, 40)));
  }
  sim_.note(name_ + "'s message " + std::to_string(number) + " arrives");
  entry& arrived = entries_[number];
  if (std::exchange(arrived.has_arrived, true)) fail(number, "came twice");
  if (arrived.is_withdrawn) fail(number, "came although it was withdrawn");
  for (std::size_t other = 0; other < entries_.size(); ++other) {
    const entry& each = entries_[other];
    if (other > number && each.has_arrived) fail(number, "came after " + std::to_string(other));
    if (other < number && each.is_owed && each.is_missing())
      fail(number, "came without " + std::to_string(other));
  }
}

void ledger::expect_complete(std::string_view because) const {
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    if (entries_[number].is_owed && entries_[number].is_missing())
      fail(number, "is lost, though " + std::string(because));
  }
}

bool ledger::has_lost_any() const { return std::ranges::any_of(entries_, &entry::is_missing); }

void ledger::fail(std::size_t number, const std::string& what) const {
  sim_.fail(name_ + "'s message " + std::to_string(number) + " " + what);
}

}  // namespace sluice::test
