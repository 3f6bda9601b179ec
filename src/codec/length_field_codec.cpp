#include <sluice/codec/length_field_codec.hpp>

#include <algorithm>
#include <array>
#include <limits>

#include "codec/frame_errors.hpp"

namespace sluice {
namespace {

std::uint8_t checked_width(std::uint32_t width) {
  detail::check_framer((width >= 1 && width <= 4) || width == 8,
                       "the length field's width must be 1, 2, 3, 4 or 8");
  return static_cast<std::uint8_t>(width);
}

std::endian order_of(bool big_endian) { return big_endian ? std::endian::big : std::endian::little; }

/// No stream is this long, so a field can be cut down to it, and then no sum overflows.
constexpr std::uint64_t endless = std::uint64_t{1} << 62;

std::int64_t body_length(std::uint64_t field, std::int32_t adjustment) {
  return static_cast<std::int64_t>(std::min(field, endless)) + adjustment;
}

}  // namespace

// It keeps to its own limit, which the driver's must not undercut.
length_field_decoder::length_field_decoder(const length_field_options& options)
    : decoder(std::numeric_limits<std::size_t>::max()),
      width_(checked_width(options.width)),
      big_endian_(options.order == std::endian::big),
      offset_(options.offset),
      adjustment_(options.adjustment),
      strip_(options.strip.value_or(options.offset + options.width)),
      max_length_(std::min<std::uint64_t>(options.max_length, endless / 2)) {
  detail::check_framer(options.offset <= default_frame_limit, "the length field's offset is over 16 MiB");
}

std::uint64_t length_field_decoder::field_in(std::string_view input) const noexcept {
  return detail::load_unsigned(input.data() + offset_, width_, order_of(big_endian_));
}

bool length_field_decoder::accepts(std::uint64_t field) const noexcept {
  const auto body = static_cast<std::size_t>(body_length(field, adjustment_));  // Huge if it is negative.
  return body <= max_length_ && header_size() + body >= strip_;
}

std::optional<frame_place> length_field_decoder::place_frame(std::string_view input) const noexcept {
  if (left_to_skip_ != 0 || input.size() < header_size()) return std::nullopt;
  const std::uint64_t field = field_in(input);
  const std::size_t end = header_size() + static_cast<std::size_t>(body_length(field, adjustment_));
  if (!accepts(field) || input.size() < end) return std::nullopt;
  return frame_place{.offset = strip_, .size = end - strip_, .end = end};
}

[[gnu::noinline]] decoded<bytes> length_field_decoder::decode(bytes& input) {
  if (const auto place = place_frame(input.view())) return place->take_from(input);
  if (left_to_skip_ != 0) {
    skip_refused(input);
  } else if (input.size() >= header_size() && !accepts(field_in(input.view()))) {
    return refuse(input, field_in(input.view()));
  }
  return need_more;
}

std::size_t length_field_decoder::awaited_size(std::string_view input) const {
  if (input.size() < header_size() || !accepts(field_in(input))) return 0;
  return header_size() + static_cast<std::size_t>(body_length(field_in(input), adjustment_));
}

decoded<bytes> length_field_decoder::refuse(bytes& input, std::uint64_t field) {
  const std::int64_t body = body_length(field, adjustment_);
  const error too_short(errc::malformed, "read a frame",
                        "its length field of " + std::to_string(field) + " is too small for its header");
  if (body < 0) return too_short;  // Consuming nothing says that there is no way to find the next frame.
  left_to_skip_ = header_size() + static_cast<std::uint64_t>(body);
  skip_refused(input);
  return std::cmp_greater(body, max_length_) ? detail::too_long("frame", max_length_) : too_short;
}

void length_field_decoder::skip_refused(bytes& input) {
  const std::size_t count = std::min<std::uint64_t>(left_to_skip_, input.size());
  input.skip(count);
  left_to_skip_ -= count;
}

[[gnu::flatten]] void length_field_decoder::decode_all(context& ctx, bytes& input) {
  drive_frames(
      ctx, input, [this](std::string_view rest) { return place_frame(rest); },
      [this](bytes& rest) { return decode(rest); });
}

length_field_encoder::length_field_encoder(const length_field_options& options)
    : width_(checked_width(options.width)),
      big_endian_(options.order == std::endian::big),
      adjustment_(options.adjustment) {
  detail::check_framer(options.offset == 0, "an encoder cannot write what comes before the length field");
}

/// Returns the field's end, or null if the length does not fit.
[[gnu::always_inline]] inline char* length_field_encoder::write_field(std::size_t body_size,
                                                                      char* out) const noexcept {
  const std::int64_t length = static_cast<std::int64_t>(body_size) - adjustment_;
  const auto write = [&](std::size_t width) -> char* {
    if (length < 0 || !detail::fits_width(static_cast<std::uint64_t>(length), width)) return nullptr;
    detail::store_unsigned(out, static_cast<std::uint64_t>(length), width, order_of(big_endian_));
    return out + width;
  };
  // With the usual width known to the compiler, the check is one comparison and the field one store.
  return width_ == 4 ? write(4) : write(width_);
}

void length_field_encoder::on_write(context& ctx, chain&& body) {
  std::array<char, sizeof(std::uint64_t)> field{};
  const char* const end = write_field(body.size(), field.data());
  if (end == nullptr) {
    throw error(errc::too_long, "write a frame of " + std::to_string(body.size()) + " bytes",
                "its length does not fit in a field of " + std::to_string(width_) + " bytes");
  }
  ctx.write(std::move(body.prepend(std::string_view(field.data(), end))));
}

char* length_field_encoder::frame_in_place(std::string_view body, char* out) const noexcept {
  out = write_field(body.size(), out);
  if (out == nullptr) return nullptr;
  copy_bytes(out, body);
  return out + body.size();
}

}  // namespace sluice
