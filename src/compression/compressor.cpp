#include <sluice/compression/compressor.hpp>

#include <string>
#include <utility>

#include "compression/backend.hpp"

namespace sluice::compression {
namespace {

void check_option(format kind, const std::string& name, std::optional<int> value, detail::range allowed) {
  if (!value || (*value >= allowed.least && *value <= allowed.most)) return;
  throw error(std::errc::invalid_argument, "make a " + std::string(to_string(kind)) + " compressor",
              name + " must be " + std::to_string(allowed.least) + " to " + std::to_string(allowed.most) +
                  ", not " + std::to_string(*value));
}

}  // namespace

compressor::compressor(format kind, const compressor_options& options) : format_(kind), options_(options) {
  check_option(kind, "level", options.level, detail::library_of(kind).levels);
  check_option(kind, "window_bits", options.window_bits, detail::library_of(kind).window_bits);
}

compressor::compressor(compressor&& other) noexcept = default;
compressor& compressor::operator=(compressor&& other) noexcept = default;
compressor::~compressor() = default;

void compressor::compress(std::string_view input, chain& out) {
  if (!input.empty()) run(input, detail::goal::consume, out);
}

void compressor::compress(const chain& input, chain& out) {
  for (std::size_t i = 0; i < input.part_count(); ++i) compress(input.part(i).view(), out);
}

void compressor::flush(chain& out) {
  // Otherwise zlib skips a flush that follows another, and the output lacks its marker.
  run({}, detail::goal::consume, out);
  run({}, detail::goal::flush, out);
  emit(out);
}

void compressor::finish(std::string_view last, chain& out) {
  run(last, detail::goal::finish, out);
  emit(out);
  reset();
}

void compressor::reset() {
  piece_ = {};
  if (backend_) backend_->reset();
}

void compressor::release() noexcept {
  piece_ = {};
  backend_ = nullptr;
}

void compressor::run(std::string_view input, detail::goal wanted, chain& out) {
  if (!backend_) backend_ = detail::library_of(format_).start_compressing(format_, options_);
  for (bool is_reached = false; !is_reached;) {
    const std::size_t offered = max_piece_size - piece_.size();
    std::span<char> room = piece_.prepare(offered).first(offered);
    is_reached = backend_->run(input, room, wanted);
    piece_.commit(offered - room.size());
    if (room.empty()) emit(out);
  }
}

void compressor::emit(chain& out) {
  bytes piece = std::exchange(piece_, {});
  if (piece.empty()) return;
  piece.shrink_to_fit();
  out.append(std::move(piece));
}

}  // namespace sluice::compression
