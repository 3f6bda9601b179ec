#include "websocket/frame_reader.hpp"

#include <algorithm>

#include "websocket/violation.hpp"

namespace sluice::websocket::detail {
namespace {

std::size_t width_stated_by(unsigned second_byte) noexcept {
  switch (second_byte & ~masked_bit) {
    case size_in_16_bits: return sizeof(std::uint16_t);
    case size_in_64_bits: return sizeof(std::uint64_t);
    default: return 0;
  }
}

/// How long the header that begins with `start` is, as far as that tells.
std::size_t size_of_header(std::string_view start) noexcept {
  if (start.size() < shortest_header) return shortest_header;
  const unsigned second_byte = static_cast<unsigned char>(start[1]);
  return shortest_header + width_stated_by(second_byte) +
         ((second_byte & masked_bit) != 0 ? sizeof(mask_key) : 0);
}

[[noreturn]] void refuse_frame(std::string_view cause) { refuse(close_code::protocol_error, cause); }

}  // namespace

std::optional<control_frame> frame_reader::read_some(context& ctx, bytes& input) {
  if (payload_left_ == 0) {
    const bool is_between_messages = unfinished_.empty() && !messages_.is_inside_message();
    if (is_between_messages && messages_.pass_small_messages(ctx, input, sender_)) return std::nullopt;
    if (!take_header(input)) return std::nullopt;
  }
  return take_payload(ctx, input);
}

void frame_reader::clear() noexcept {
  unfinished_ = {};
  messages_.clear();
}

/// Returns whether the header is whole.
bool frame_reader::take_header(bytes& input) {
  if (const std::size_t size = size_of_header(input.view()); unfinished_.empty() && size <= input.size()) {
    begin_frame(input.take(size));
    return true;
  }
  while (unfinished_.size() < size_of_header(unfinished_.view())) {
    if (input.empty()) return false;
    unfinished_.write(input.take(1));
  }
  begin_frame(std::move(unfinished_));
  return true;
}

void frame_reader::begin_frame(bytes header) {
  const unsigned first_byte{header.read<std::uint8_t>()};
  const unsigned second_byte{header.read<std::uint8_t>()};
  const std::size_t width = width_stated_by(second_byte);
  const bool is_masked = (second_byte & masked_bit) != 0;
  type_ = {.code = static_cast<opcode>(first_byte & opcode_bits),
           .is_final = (first_byte & final_bit) != 0,
           .is_compressed = (first_byte & compressed_bit) != 0};
  payload_left_ = width != 0 ? header.read_unsigned(width) : second_byte & ~masked_bit;
  key_ = is_masked ? header.read<mask_key>(std::endian::native) : 0;
  check_header(first_byte, is_masked, width);
  if (!is_control(type_.code)) messages_.begin_frame(type_, payload_left_);
}

void frame_reader::check_header(unsigned first_byte, bool is_masked, std::size_t width) const {
  const bool controls = is_control(type_.code);
  if ((first_byte & unused_bits) != 0 || (controls && type_.is_compressed)) {
    refuse_frame("it has a reserved bit set");
  }
  if (type_.code > (controls ? opcode::pong : opcode::binary)) {
    refuse_frame("it has the reserved opcode " + std::to_string(first_byte & opcode_bits));
  }
  if (is_masked != (sender_ == side::client)) {
    refuse_frame(is_masked ? "a server must not mask it" : "a client must mask it");
  }
  if (width != width_of_size(payload_left_)) refuse_frame("its size is not in the shortest form");
  if (payload_left_ >> 63 != 0) refuse_frame("its size has the highest bit set");
  if (controls && (width != 0 || !type_.is_final)) {
    refuse_frame("a control frame must be whole, and hold at most 125 bytes");
  }
}

std::optional<control_frame> frame_reader::take_payload(context& ctx, bytes& input) {
  const auto size = std::min<std::uint64_t>({payload_left_, input.size(), messages_.largest_step()});
  const mask_key key = std::exchange(key_, key_at(key_, size));
  payload_left_ -= size;
  if (!is_control(type_.code)) {
    messages_.add(ctx, input.take(size), sender_ == side::client ? std::optional(key) : std::nullopt,
                  payload_left_ == 0 && type_.is_final);
    return std::nullopt;
  }
  copy_masked(unfinished_.prepare(size).data(), input.take(size).view(), key);
  unfinished_.commit(size);
  if (payload_left_ != 0) return std::nullopt;
  return control_frame{type_.code, std::move(unfinished_)};
}

}  // namespace sluice::websocket::detail
