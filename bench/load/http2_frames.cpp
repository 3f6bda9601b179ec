#include "load/http2_frames.hpp"

#include <algorithm>
#include <stdexcept>

#include "support/big_endian.hpp"

namespace bench::http2 {
namespace {

constexpr std::size_t header_size = 9;
constexpr std::size_t priority_size = 5;
constexpr std::size_t max_payload_size = 16 * 1024;  // The default, which ordinary clients leave as it is.

std::size_t frame_size(std::string_view header) {
  const std::size_t payload_size = read_u32(header) >> 8;
  require(payload_size <= max_payload_size, "sent a frame that is too long, or does not speak HTTP/2");
  return header_size + payload_size;
}

frame parse(std::string_view whole) {
  return {.type = static_cast<frame_type>(whole[3]),
          .flags = static_cast<std::uint8_t>(whole[4]),
          .stream = read_u32(whole.substr(5)) & INT32_MAX,
          .payload = whole.substr(header_size)};
}

}  // namespace

std::string_view frame::content() const {
  std::size_t before = type == frame_type::headers && has(flag::priority) ? priority_size : 0;
  std::size_t after = 0;
  if (has(flag::padded)) {
    ++before;
    if (!payload.empty()) after = static_cast<std::uint8_t>(payload.front());
  }
  require(before + after <= payload.size(), "sent a frame that is too short");
  return payload.substr(before, payload.size() - before - after);
}

std::uint32_t frame::number_at(std::size_t offset) const {
  require(offset + sizeof(std::uint32_t) <= payload.size(), "sent a frame that is too short");
  return read_u32(payload.substr(offset));
}

void frame::append_to(std::string& output) const {
  append_u32(output, static_cast<std::uint32_t>(payload.size() << 8) | static_cast<std::uint8_t>(type));
  output += static_cast<char>(flags);
  append_u32(output, stream);
  output += payload;
}

std::optional<frame> frame_reader::next(std::string_view& received) {
  if (partial_.empty() && received.size() >= header_size) {
    if (const std::size_t size = frame_size(received); size <= received.size()) {
      const frame whole = parse(received.substr(0, size));
      received.remove_prefix(size);
      return whole;
    }
  }
  if (!gather(received, header_size) || !gather(received, frame_size(partial_))) return std::nullopt;
  joined_.swap(partial_);
  partial_.clear();
  return parse(joined_);
}

bool frame_reader::gather(std::string_view& received, std::size_t size) {
  const std::string_view piece = received.substr(0, size - std::min(size, partial_.size()));
  partial_ += piece;
  received.remove_prefix(piece.size());
  return partial_.size() >= size;
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(std::string("the server ") + otherwise);
}

}  // namespace bench::http2
