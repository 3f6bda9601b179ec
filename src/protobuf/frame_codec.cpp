#include <sluice/protobuf/frame_codec.hpp>

#include <array>

#include <sluice/protobuf/message.hpp>

namespace sluice::protobuf {
namespace {

struct prefix {
  std::uint64_t length;
  std::size_t size;  ///< 0 if the varint has not ended.
};

prefix read_prefix(std::string_view input) noexcept {
  std::uint64_t length = 0;
  for (std::size_t at = 0; at < std::min(input.size(), detail::longest_prefix); ++at) {
    const auto digit = static_cast<unsigned char>(input[at]);
    length |= std::uint64_t{digit & 0x7fU} << (7 * at);
    if (digit < 0x80) return {.length = length, .size = at + 1};
  }
  return {.length = 0, .size = 0};
}

}  // namespace

std::optional<frame_place> detail::frame_finder::place(std::string_view input) const noexcept {
  const auto [length, size] = read_prefix(input);
  if (left_to_skip_ != 0 || size == 0 || length > std::min(max_length_, input.size() - size)) {
    return std::nullopt;
  }
  return frame_place{.offset = size, .size = length, .end = size + length};
}

[[gnu::noinline]] std::optional<error> detail::frame_finder::refuse(bytes& input) {
  std::optional<error> failure;
  if (left_to_skip_ == 0) {
    const auto [length, size] = read_prefix(input.view());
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
  const char* const end = write_prefix(body.size(), digits.data());
  ctx.write(std::move(body.prepend(std::string_view(digits.data(), end))));
}

char* detail::frame_in_place(std::string_view body, char* out) noexcept {
  if (body.size() > longest_message) return nullptr;
  out = write_prefix(body.size(), out);
  sluice::detail::copy_bytes(out, body);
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
