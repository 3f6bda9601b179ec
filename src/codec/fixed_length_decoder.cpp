#include <sluice/codec/fixed_length_decoder.hpp>

namespace sluice {

decoded<bytes> fixed_length_decoder::decode(bytes& input) {
  if (input.size() < limit()) return need_more;
  return input.take(limit());
}

[[gnu::flatten]] void fixed_length_decoder::decode_all(context& ctx, bytes& input) {
  const auto find = [length = limit()](std::string_view rest) -> std::optional<frame_place> {
    if (rest.size() < length) return std::nullopt;
    return frame_place{.offset = 0, .size = length, .end = length};
  };
  drive_frames(ctx, input, find, [this](bytes& rest) { return decode(rest); });
}

}  // namespace sluice
