#include <sluice/buffer/chain.hpp>

#include <algorithm>
#include <memory>
#include <new>

#include <sluice/base/error.hpp>

namespace sluice {

/// A ring of parts that lives, with its slots, in one pooled block. It is never empty for long: the chain
/// drops it with its last part.
class chain::part_list {
 public:
  /// Returns `list`, or a larger one in its place, with a free slot.
  static part_list* with_free_slot(part_list* list) {
    if (list != nullptr && list->count_ < list->capacity_) return list;
    const std::size_t capacity = list == nullptr ? 2 : 4 * list->capacity_;
    auto home = detail::take_block(sizeof(part_list) + (capacity * sizeof(bytes)));
    char* const memory = home->data();
    auto* larger = new (memory) part_list(std::move(home), capacity);
    if (list == nullptr) return larger;
    while (list->count_ != 0) larger->push_back(list->pop_front());
    destroy(list);
    return larger;
  }

  static void destroy(part_list* list) noexcept {
    while (list->count_ != 0) list->pop_front();
    const auto home = std::move(list->home_);
    std::destroy_at(list);
  }

  std::size_t size() const noexcept { return size_; }
  std::size_t count() const noexcept { return count_; }
  bytes& at(std::size_t index) noexcept { return *std::launder(slot(index)); }

  void push_back(bytes part) noexcept {
    size_ += part.size();
    new (slot(count_++)) bytes(std::move(part));
  }

  void push_front(bytes part) noexcept {
    size_ += part.size();
    --front_;
    ++count_;
    new (slot(0)) bytes(std::move(part));
  }

  bytes pop_front() noexcept {
    bytes part = std::move(at(0));
    std::destroy_at(&at(0));
    ++front_;
    --count_;
    size_ -= part.size();
    return part;
  }

  void skip_within_front(std::size_t count) {
    at(0).skip(count);
    size_ -= count;
  }

 private:
  part_list(detail::counted<detail::block> home, std::size_t capacity) noexcept
      : home_(std::move(home)), capacity_(capacity) {}

  bytes* slot(std::size_t index) noexcept {
    return reinterpret_cast<bytes*>(this + 1) + ((front_ + index) & (capacity_ - 1));
  }

  detail::counted<detail::block> home_;
  std::size_t capacity_;  // A power of two.
  std::size_t front_ = 0;
  std::size_t count_ = 0;
  std::size_t size_ = 0;
};

/// Calls `visit(part, offset, count)` for each part's share of the range.
template <class Visit>
void chain::for_each_piece(std::size_t offset, std::size_t count, Visit visit) const {
  if (count > size() || offset > size() - count) detail::throw_out_of_bounds(offset, count, size());
  for (std::size_t index = 0; count != 0; ++index) {
    const bytes& current = part(index);
    if (offset >= current.size()) {
      offset -= current.size();
      continue;
    }
    const std::size_t share = std::min(count, current.size() - offset);
    visit(current, std::exchange(offset, 0), share);
    count -= share;
  }
}

std::size_t chain::earlier_size() const noexcept { return earlier_->size(); }
std::size_t chain::earlier_count() const noexcept { return earlier_->count(); }
void chain::drop_earlier() noexcept { part_list::destroy(std::exchange(earlier_, nullptr)); }

const bytes& chain::find_part(std::size_t index) const {
  if (index >= part_count()) throw error(errc::out_of_bounds, "use part " + std::to_string(index));
  return earlier_ != nullptr && index < earlier_->count() ? earlier_->at(index) : last_;
}

void chain::seal_last() {
  if (!last_.empty()) {
    earlier_ = part_list::with_free_slot(earlier_);
    earlier_->push_back(std::move(last_));
  }
  last_ = {};
  limit_ = nullptr;
}

void chain::reserve(std::size_t count) {
  if (room() >= count) return;
  // Each part is twice the one before, up to a page, so that many small appends make few parts.
  constexpr std::size_t largest_guess = 4096;
  append(buffer(std::max(count, std::min(2 * last_.size(), largest_guess))));
}

chain& chain::append_compactly(chain more) {
  constexpr std::size_t worth_linking = 4096;
  while (!more.empty()) {
    bytes part = more.take_part();
    part.size() < worth_linking || part.pins_larger_block() ? append(part.view()) : append(std::move(part));
  }
  return *this;
}

chain& chain::append_to_new_part(std::string_view data) {
  reserve(data.size());
  last_.last_ += data.copy(last_.last_, data.size());
  return *this;
}

chain chain::copy_of(std::string_view data) { return std::move(buffer(data.size()).write(data)); }

chain& chain::prepend(std::string_view data) {
  if (headroom() < data.size()) return prepend(copy_of(data));
  last_.first_ -= data.size();
  copy_bytes(last_.first_, data);
  return *this;
}

chain& chain::append(chain more) {
  if (more.empty() && more.room() <= room()) return *this;
  while (more.earlier_ != nullptr) {
    seal_last();
    last_ = more.take_part();
    limit_ = last_.last_;
  }
  seal_last();
  last_ = std::move(more.last_);
  limit_ = more.limit_;
  return *this;
}

chain& chain::prepend(chain more) {
  for (std::size_t index = more.part_count(); index-- > 0;) {
    earlier_ = part_list::with_free_slot(earlier_);
    earlier_->push_front(more.part(index).share());
  }
  return *this;
}

bytes chain::take_part() {
  if (earlier_ == nullptr) {
    limit_ = nullptr;
    return std::move(last_);
  }
  bytes front = earlier_->pop_front();
  if (earlier_->count() == 0) drop_earlier();
  return front;
}

void chain::skip(std::size_t count) {
  if (count > size()) detail::throw_out_of_bounds(0, count, size());
  while (earlier_ != nullptr && count >= earlier_->at(0).size()) count -= take_part().size();
  earlier_ != nullptr ? earlier_->skip_within_front(count) : last_.skip(count);
}

chain chain::take(std::size_t count) {
  chain front = slice(0, count);
  skip(count);
  return front;
}

chain chain::slice(std::size_t offset, std::size_t count) const {
  chain range;
  for_each_piece(offset, count, [&](const bytes& from, std::size_t start, std::size_t length) {
    range.append(from.slice(start, length));
  });
  return range;
}

void chain::copy_to(std::span<char> out, std::size_t offset) const {
  char* next = out.data();
  for_each_piece(offset, out.size(), [&](const bytes& from, std::size_t start, std::size_t length) {
    next += from.view().copy(next, length, start);
  });
}

std::string chain::to_string() const {
  std::string text(size(), '\0');
  copy_to(text);
  return text;
}

bytes chain::flatten() const {
  if (part_count() == 1) return part(0).share();
  buffer whole(size());
  copy_to(whole.prepare(size()).first(size()));
  whole.commit(size());
  return whole;
}

std::size_t chain::find(std::string_view text, std::size_t from) const {
  if (from > size()) return npos;
  if (text.empty()) return from;
  if (earlier_ == nullptr) return last_.find(text, from);
  const std::size_t overlap = text.size() - 1;
  std::string seam;  // The bytes just before the current part, where a match may begin.
  std::size_t part_offset = 0;
  for (std::size_t index = 0; index < part_count(); part_offset += part(index++).size()) {
    const bytes& current = part(index);
    const std::size_t start = std::max(from, part_offset) - part_offset;
    if (start >= current.size()) continue;

    const std::size_t carried = seam.size();
    seam += current.view().substr(start, overlap);
    if (const auto at = seam.find(text); at != npos) return part_offset + start - carried + at;
    if (const auto at = current.find(text, start); at != npos) return part_offset + at;

    if (current.size() - start > overlap) seam = current.view().substr(current.size() - overlap);
    seam.erase(0, seam.size() - std::min(seam.size(), overlap));
  }
  return npos;
}

}  // namespace sluice
