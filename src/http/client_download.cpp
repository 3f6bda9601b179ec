#include "http/client_download.hpp"

namespace sluice::http::detail {

void client_download::begin(response_head head, bool decompress) {
  if (decompress) unpacker_ = client_unpacker::take_coding(head);
  head.headers.shrink_to_fit();
  head_ = std::move(head);
}

void client_download::add(bytes piece) {
  if (!reader_ && !whole_) piece.shrink_to_fit();
  unread_.append(std::move(piece));
}

void client_download::end(const result<void>& outcome) {
  if (!outcome_) outcome_ = outcome;
}

/// There is room for some reads, since pausing is dear, and a short body then frees its connection unread.
bool client_download::is_full() const noexcept {
  constexpr std::size_t most_unread = std::size_t{256} << 10;
  constexpr std::size_t most_pieces = 256;
  return !outcome_ && (unread_.size() > most_unread || unread_.part_count() > most_pieces);
}

void client_download::read(promise<std::optional<bytes>> reader) {
  if (reader_ && !reader_->is_done()) {
    reader.set_error(error(std::errc::operation_in_progress, "read a body", "the last read is not done"));
  } else {
    reader_ = std::move(reader);
  }
}

void client_download::gather(promise<response> whole, std::size_t limit) {
  whole_ = std::move(whole);
  gathered_ = body_gatherer(limit);
  limit_ = limit;
}

void client_download::spoil(const error& cause) {
  unpacker_.reset();
  unread_ = {};
  spare_ = {};
  outcome_ = std::unexpected(cause);
}

result<void> client_download::serve() {
  if (reader_) {
    if (result<void> served = serve_reader(); !served) return served;
  }
  return whole_ ? serve_gatherer() : result<void>();
}

/// It is empty if there is none now. If there is an outcome by then, that is all that is left.
result<bytes> client_download::next_piece() {
  if (!spare_.empty()) return std::exchange(spare_, {});
  result<bytes> piece = unpacker_ ? unpacker_->next(unread_) : bytes();
  if (!unpacker_ && !unread_.empty()) piece = unread_.take_part();
  if (!piece || !piece->empty() || !outcome_ || !*outcome_) return piece;
  if (const result<void> ended = unpacker_ ? unpacker_->finish() : result<void>(); !ended)
    return std::unexpected(ended.error());
  unpacker_.reset();
  is_complete_ = true;
  return piece;
}

result<void> client_download::serve_reader() {
  result<bytes> piece = next_piece();
  if (!piece) return std::unexpected(piece.error());
  if (piece->empty() && !outcome_) return {};
  promise<std::optional<bytes>> reader = *std::exchange(reader_, std::nullopt);
  if (piece->empty()) {
    *outcome_ ? reader.set_value(std::nullopt) : reader.set_error(outcome_->error());
  } else if (!reader.set_value(piece->share())) {
    spare_ = std::move(*piece);
  } else {
    was_read_ = true;
  }
  return {};
}

result<void> client_download::serve_gatherer() {
  const auto too_long = [this] {
    return std::unexpected(
        error(errc::too_long, "read a response", "its body is over " + std::to_string(limit_) + " bytes"));
  };
  if (outcome_ && !*outcome_) {
    std::exchange(whole_, std::nullopt)->set_error(outcome_->error());
    gathered_.take();
    return {};
  }
  if (head_ && head_->has_body && !was_read_ && !gathered_.admits(head_->headers)) return too_long();
  while (true) {
    result<bytes> piece = next_piece();
    if (!piece) return std::unexpected(piece.error());
    if (piece->empty()) break;
    if (!gathered_.add(std::move(*piece))) return too_long();
  }
  if (!outcome_) return {};
  response whole(std::move(*head_));
  whole.body = gathered_.take();
  whole.trailers = trailers_;
  std::exchange(whole_, std::nullopt)->set_value(std::move(whole));
  return {};
}

}  // namespace sluice::http::detail
