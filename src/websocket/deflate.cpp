#include "websocket/deflate.hpp"

#include <map>
#include <utility>

#include <sluice/loop/loop_local.hpp>

#include "websocket/violation.hpp"
#include "websocket/window_bits.hpp"

namespace sluice::websocket::detail {
namespace {

using compression::compressor;

/// Every flush ends with these bytes, so a message leaves them out.
constexpr std::string_view end_of_flush("\x00\x00\xff\xff", 4);

compressor new_compressor(int window_bits, int level) {
  return compressor(compression::format::deflate, {.level = level, .window_bits = window_bits});
}

/// Channels that keep no window between messages share their loop's memory for one.
compressor& fresh_shared_compressor(int window_bits, int level) {
  auto& all = loop_singleton<std::map<std::pair<int, int>, compressor>>();
  compressor& shared =
      all.try_emplace({window_bits, level}, new_compressor(window_bits, level)).first->second;
  shared.reset();
  return shared;
}

chain compress_with(compressor& stream, const chain& data, bool ends_message) {
  chain out;
  stream.compress(data, out);
  stream.flush(out);
  return ends_message ? out.take(out.size() - end_of_flush.size()) : std::move(out);
}

[[noreturn]] void refuse_compressed(const error& failure) {
  refuse(close_code::invalid_data, failure.message());
}

}  // namespace

deflate_terms deflate_terms::for_sender(side sender, const deflate_parameters& agreed) noexcept {
  if (sender == side::server) return {agreed.server_max_window_bits, !agreed.server_no_context_takeover};
  return {agreed.client_max_window_bits, !agreed.client_no_context_takeover};
}

deflater::deflater(deflate_terms terms, int level)
    : terms_(terms), level_(level), stream_(new_compressor(terms.window_bits, level)) {}

bool deflater::can_keep_to(deflate_terms terms) noexcept { return terms.window_bits > fewest_window_bits; }

chain deflater::compress(const chain& message) {
  compressor& stream = terms_.keeps_window ? stream_ : fresh_shared_compressor(terms_.window_bits, level_);
  return compress_with(stream, message, true);
}

chain deflater::compress_fragment(const chain& data, bool is_last) {
  chain payload = compress_with(stream_, data, is_last);
  if (is_last && !terms_.keeps_window) stream_.release();
  return payload;
}

bool deflater::admits_foreign(std::size_t size) const noexcept {
  return terms_.window_bits == most_window_bits || size <= std::size_t{1} << terms_.window_bits;
}

/// With a smaller window, whether zlib refuses a peer that oversteps it would depend on where reads end.
inflater::inflater(deflate_terms terms) noexcept
    : stream_(compression::format::deflate, {.max_window_bits = most_window_bits, .open_ended = true}),
      keeps_window_(terms.keeps_window) {}

bytes inflater::next_piece(std::string_view& input) {
  has_input_ |= !input.empty();
  result<bytes> piece = stream_.decompress(input);
  if (!piece) refuse_compressed(piece.error());
  return std::move(*piece);
}

/// Some senders make no flush after a final block, or for an empty message.
std::string_view inflater::missing_end() const noexcept {
  return has_input_ && !stream_.is_at_end() ? end_of_flush : std::string_view();
}

void inflater::end_message() {
  if (const result<void> ended = stream_.finish(); !ended) refuse_compressed(ended.error());
  has_input_ = false;
  if (!keeps_window_) stream_.release();
}

}  // namespace sluice::websocket::detail
