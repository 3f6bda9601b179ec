#include <sluice/redis/command.hpp>

#include "redis/syntax.hpp"
#include "redis/usual_reader.hpp"

namespace sluice::redis {

command::command(detail::encoded_command checked) { take_from(checked.wire, SIZE_MAX, SIZE_MAX); }

command& command::operator=(command other) noexcept {
  wire_ = std::move(other.wire_);
  size_ = other.size_;
  few_ = other.few_;
  many_ = std::move(other.many_);
  return *this;
}

bool command::take_from(bytes& input, std::size_t most_words, std::size_t most_bytes) {
  detail::usual_reader in(input.view().substr(0, most_bytes));
  std::size_t count = 0;
  size_ = 0;
  if (!in.read_count('*', count) || count == 0 || count > most_words) return false;
  if (count > few_.size()) many_.resize(count);
  for (std::string_view& word : std::span(count > few_.size() ? many_.data() : few_.data(), count)) {
    if (!in.read_bulk_string(word)) return false;
  }
  wire_ = input.take(in.consumed());
  size_ = count;
  return true;
}

bytes command::share(std::size_t index) const {
  const std::string_view word = (*this)[index];
  return wire_.slice(static_cast<std::size_t>(word.data() - wire_.data()), word.size());
}

std::string command::to_string() const {
  std::string text;
  for (const std::string_view word : words()) text += (text.empty() ? "" : " ") + detail::quoted(word);
  return text;
}

void command::throw_no_word(std::size_t index) const {
  throw error(errc::out_of_bounds, "read word " + std::to_string(index) + " of a command",
              "it has " + std::to_string(size_));
}

}  // namespace sluice::redis
