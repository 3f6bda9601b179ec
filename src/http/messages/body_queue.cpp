#include "http/messages/body_queue.hpp"

namespace sluice::http::detail {
namespace {

constexpr std::size_t most_unread = std::size_t{256} << 10;

}  // namespace

void body_queue::add(bytes piece) {
  if (!reader_ && !gatherer_) piece.shrink_to_fit();
  (decompressor_ ? compressed_ : unread_).append(std::move(piece));
}

void body_queue::end(const result<void>& outcome) {
  if (!outcome_) outcome_ = outcome;
}

void body_queue::spoil(const error& cause) {
  unread_ = {};
  compressed_ = {};
  decompressor_.reset();
  gatherer_.reset();
  outcome_ = std::unexpected(cause);
  if (auto waiting = std::exchange(reader_, std::nullopt)) waiting->set_error(cause);
}

/// There is room for some reads, since a reader gets each piece only in a task of its own, and pausing is
/// dear. A short body then also frees its connection unread.
bool body_queue::is_full() const noexcept {
  constexpr std::size_t most_pieces = 256;
  const chain& waiting = decompressor_ ? compressed_ : unread_;
  return !outcome_ && (waiting.size() > most_unread || waiting.part_count() > most_pieces);
}

result<bytes> body_queue::next_decompressed() {
  while (true) {
    const std::string_view part = compressed_.empty() ? std::string_view() : compressed_.part(0).view();
    std::string_view rest = part;
    result<bytes> piece = decompressor_->decompress(rest);
    compressed_.skip(part.size() - rest.size());
    if (compressed_.empty()) compressed_ = {};  // It would keep its block.
    if (!piece || !piece->empty() || compressed_.empty()) return piece;
  }
}

/// It is empty if there is none now. If there is an outcome by then, that is all that is left. An error
/// repeats.
result<bytes> body_queue::next_piece() {
  if (!unread_.empty()) return unread_.take_part();
  if (!decompressor_) return bytes();
  result<bytes> piece = next_decompressed();
  if (!piece || !piece->empty() || !outcome_ || !*outcome_) return piece;
  if (const result<void> ended = decompressor_->finish(); !ended) return std::unexpected(ended.error());
  decompressor_.reset();
  return piece;
}

bytes body_queue::with_all_that_waits(bytes first) {
  chain all(std::move(first));
  while (all.size() < most_unread) {
    result<bytes> piece = next_piece();
    if (!piece || piece->empty()) break;
    all.append(std::move(*piece));
  }
  return all.flatten();
}

error body_queue::last_read_is_not_done() {
  return {std::errc::operation_in_progress, "read a body", "the last read is not done"};
}

void body_queue::read(promise<std::optional<bytes>> reader, reach wanted) {
  if (has_reader()) return (void)reader.set_error(last_read_is_not_done());
  reader_ = std::move(reader);
  reach_ = wanted;
}

result<void> body_queue::serve_reader() {
  if (!has_reader()) reader_.reset();
  if (!reader_) return {};
  result<bytes> piece = next_piece();
  if (!piece) return std::unexpected(piece.error());
  if (piece->empty() && !outcome_) return {};

  promise<std::optional<bytes>> reader = *std::exchange(reader_, std::nullopt);
  if (piece->empty()) {
    is_exhausted_.store(outcome_->has_value(), std::memory_order_release);
    *outcome_ ? reader.set_value(std::nullopt) : reader.set_error(outcome_->error());
    return {};
  }
  if (reach_ == reach::all_that_waits) piece = with_all_that_waits(std::move(*piece));
  if (reader.set_value(piece->share())) {
    was_read_ = true;
  } else {
    put_back(std::move(*piece));  // Another thread has just cancelled the read.
  }
  return {};
}

void body_queue::start_gathering(std::size_t limit) {
  stop_gathering();
  gatherer_.emplace(limit);
}

void body_queue::stop_gathering() {
  if (gatherer_) put_back(take_gathered());
}

result<body_queue::gathering> body_queue::gather() {
  while (true) {
    result<bytes> piece = next_piece();
    if (!piece) return std::unexpected(piece.error());
    if (piece->empty()) break;
    if (gatherer_->add(piece->share())) continue;
    put_back(std::move(*piece));
    return gathering::over_limit;
  }
  return outcome_ && *outcome_ ? gathering::whole : gathering::unfinished;
}

}  // namespace sluice::http::detail
