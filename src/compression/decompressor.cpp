#include <sluice/compression/decompressor.hpp>

#include <algorithm>
#include <utility>

#include "compression/backend.hpp"

namespace sluice::compression {
namespace {

/// The wrapper starts with the method 8, which in a bare stream would be a stored block whose padding is not
/// 0.
bool starts_zlib_wrapper(char first) noexcept { return (first & 0xf) == 8; }

}  // namespace

decompressor::decompressor(format kind, const decompressor_options& options) noexcept
    : format_(kind), options_(options) {
  const detail::range allowed = detail::library_of(kind).window_bits;
  options_.max_window_bits = std::clamp(options.max_window_bits, allowed.least, allowed.most);
  options_.open_ended = options.open_ended && kind == format::deflate;
  options_.wrapper_is_optional = options.wrapper_is_optional && kind == format::zlib;
}

decompressor::decompressor(decompressor&& other) noexcept = default;
decompressor& decompressor::operator=(decompressor&& other) noexcept = default;
decompressor::~decompressor() = default;

result<bytes> decompressor::decompress(std::string_view& input) {
  buffer written;
  while (!failure_ && written.size() < max_piece_size && (!input.empty() || was_cut_short_)) {
    if (is_at_end() && (options_.stop_at_end || !written.empty())) break;
    step(input, written);
  }
  // What came before a fault goes out first, as it would have if the input had been split there.
  if (failure_ && written.empty()) return std::unexpected(*failure_);
  if (written.empty()) return bytes();
  bytes piece = std::move(written);
  piece.shrink_to_fit();
  return piece;
}

result<bytes> decompressor::decompress(bytes& input) {
  std::string_view rest = input.view();
  result<bytes> piece = decompress(rest);
  input.skip(input.size() - rest.size());
  return piece;
}

void decompressor::step(std::string_view& input, buffer& piece) {
  if (!backend_) {
    const bool is_bare = options_.wrapper_is_optional && !starts_zlib_wrapper(input.front());
    backend_ = detail::library_of(format_).start_decompressing(is_bare ? format::deflate : format_, options_);
  }
  if (place_ == detail::place::end && !backend_->go_past_end()) {
    failure_ = detail::bad_input(format_, errc::malformed, "more input follows the end of the stream");
    return;
  }
  const std::size_t offered = max_piece_size - piece.size();
  const std::size_t available = input.size();
  std::span<char> room = piece.prepare(offered).first(offered);
  const result<detail::place> reached = backend_->run(input, room);
  piece.commit(offered - room.size());
  if (!reached) {
    failure_ = reached.error();
    return;
  }
  // After a call that had nothing to do, zlib no longer says that it is between blocks.
  const bool was_idle = input.size() == available && room.size() == offered;
  if (!was_idle || *reached != detail::place::inside) place_ = *reached;
  was_cut_short_ = room.empty() && place_ != detail::place::end;
}

result<void> decompressor::finish() const {
  if (failure_) return std::unexpected(*failure_);
  if (place_ != detail::place::inside) return {};
  return std::unexpected(
      detail::bad_input(format_, errc::truncated, "the input ends before the stream does"));
}

void decompressor::reset() {
  if (options_.wrapper_is_optional) backend_.reset();  // The next stream may be of the other kind.
  if (backend_) backend_->reset();
  place_ = detail::place::start;
  was_cut_short_ = false;
  failure_.reset();
}

void decompressor::release() noexcept { *this = decompressor(format_, options_); }

}  // namespace sluice::compression
