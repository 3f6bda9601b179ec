#include <sluice/protobuf/frame_codec.hpp>

#include <array>

namespace sluice::protobuf {

std::optional<frame_place> detail::frame_finder::place(std::string_view input) const noexcept {
  const auto [length, size] = peek_varint(input, longest_prefix);
  if (left_to_skip_ != 0 || size == 0 || length > std::min(max_length_, input.size() - size)) {
    return std::nullopt;
  }
  return frame_place{.offset = size, .size = length, .end = size + length};
}

[[gnu::noinline]] std::optional<error> detail::frame_finder::refuse(bytes& input) {
  std::optional<error> failure;
  if (left_to_skip_ == 0) {
    const auto [length, size] = peek_varint(input.view(), longest_prefix);
    if (size == 0 && input.size() >= longest_prefix) {
      // Consuming nothing says that there is no way to find the next frame.
      return error(errc::malformed, "read a message", "its length is a varint of more than 5 bytes");
    }
    if (length <= max_length_) return std::nullopt;
    left_to_skip_ = size + length;
    failure = too_long("read", "message", max_length_);
  }
  const std::size_t count = std::min<std::uint64_t>(left_to_skip_, input.size());
  input.skip(count);
  left_to_skip_ -= count;
  return failure;
}

void detail::write_frame(context& ctx, chain&& body) {
  if (body.size() > longest_message) throw too_long("write", "message", longest_message);
  std::array<char, longest_prefix> digits{};
  const char* const end = put_varint(digits.data(), body.size());
  ctx.write(std::move(body.prepend(std::string_view(digits.data(), end))));
}

char* detail::frame_in_place(std::string_view body, char* out) noexcept {
  if (body.size() > longest_message) return nullptr;
  out = put_varint(out, body.size());
  copy_bytes(out, body);
  return out + body.size();
}

[[gnu::noinline]] decoded<bytes> frame_decoder::decode(bytes& input) {
  if (const auto frame = frames_.place(input.view())) return frame->take_from(input);
  if (const auto failure = frames_.refuse(input)) return *failure;
  return need_more;
}

[[gnu::flatten]] void frame_decoder::decode_all(context& ctx, bytes& input) {
  drive_frames(
      ctx, input, [this](std::string_view rest) { return frames_.place(rest); },
      [this](bytes& rest) { return decode(rest); });
}

}  // namespace sluice::protobuf
