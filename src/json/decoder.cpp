#include <algorithm>
#include <limits>
#include <string>

#include <sluice/json/codec.hpp>

#include "json/faults.hpp"
#include "json/grammar.hpp"

namespace sluice::json {
namespace {

using detail::verdict;

constexpr std::string_view reading_value = "read a JSON value";
constexpr std::string_view reading_array = "read a JSON array";

[[gnu::cold, gnu::noinline]] error bad_array(std::string_view cause) {
  return {errc::malformed, reading_array, cause};
}

}  // namespace

// It keeps to its own limit, which the driver's must not undercut.
decoder::decoder(const options& settings)
    : sluice::decoder<bytes>(std::numeric_limits<std::size_t>::max()),
      scanner_(settings.max_depth),
      max_length_(std::min(settings.max_length, limit() - 1)),
      max_depth_(settings.max_depth),
      first_place_(settings.unwrap_array ? place::before_array : place::top_level),
      place_(first_place_) {}

/// What lies between values goes in a step of its own, because an error that ends the stream must consume
/// nothing.
decoded<bytes> decoder::decode(bytes& input) {
  if (scanned_ != 0) return take_value(input);
  std::size_t unwanted = skipping_ == skipping::nothing ? 0 : pass_refused(input.view());
  if (unwanted == 0) unwanted = pass_gap(input.view());
  if (unwanted != 0) {
    input.skip(unwanted);
    return need_more;
  }
  if (input.size() < detail::byte_order_mark.size() && detail::byte_order_mark.starts_with(input.view())) {
    return need_more;
  }
  switch (place_) {
    case place::before_array: return bad_array("the input does not start with [");
    case place::after_element: return bad_array("a comma or ] must follow an element");
    case place::after_array: return bad_array("more follows its end");
    default: return take_value(input);
  }
}

/// Returns how much of the input is the rest of something that was refused.
[[gnu::noinline]] std::size_t decoder::pass_refused(std::string_view input) {
  if (skipping_ == skipping::value) {
    const auto [why, size] = scanner_.scan(input);
    if (why != verdict::unfinished) end_value();
    return size;
  }
  const std::size_t size = std::min(input.find(detail::record_separator), input.size());
  if (size != input.size()) end_value();
  return size;
}

/// Returns how much of the input comes before the next value.
std::size_t decoder::pass_gap(std::string_view input) noexcept {
  std::size_t size = 0;
  while (size < input.size()) {
    if (detail::is_space(input[size]) || pass_punctuation(input[size])) {
      ++size;
    } else if (place_ <= place::before_array && input.substr(size).starts_with(detail::byte_order_mark)) {
      size += detail::byte_order_mark.size();
    } else {
      break;
    }
  }
  return size;
}

/// Returns whether `next` is punctuation that belongs here.
bool decoder::pass_punctuation(char next) noexcept {
  const auto leads_to = [&](char expected, place behind) {
    if (next == expected) place_ = behind;
    return next == expected;
  };
  switch (place_) {
    case place::top_level:
    case place::in_records: return leads_to(detail::record_separator, place::in_records);
    case place::before_array: return next == detail::record_separator || leads_to('[', place::after_bracket);
    case place::after_bracket: return leads_to(']', place::after_array);
    case place::after_element: return leads_to(',', place::after_comma) || leads_to(']', place::after_array);
    default: return false;
  }
}

decoded<bytes> decoder::take_value(bytes& input) {
  // What lies further behind the limit must not change the verdict, since it may not have come yet.
  const auto [why, more] = scanner_.scan(input.view().substr(scanned_, max_length_ + 1 - scanned_));
  const std::size_t size = scanned_ + more;
  if (size > max_length_) return refuse(input, why, size);
  if (why == verdict::unfinished) {
    scanned_ = size;
    return need_more;
  }
  if (why != verdict::whole || (scanner_.is_word() && !detail::is_valid_word({input.data(), size}))) {
    return refuse(input, why, size);
  }
  end_value();
  return input.take(size);
}

/// It consumes the `size` bytes that were scanned, unless there is no way to find the next value.
[[gnu::cold, gnu::noinline]] decoded<bytes> decoder::refuse(bytes& input, verdict why, std::size_t size) {
  const bool is_open = why == verdict::unfinished || why == verdict::too_deep;
  if (is_open || (why == verdict::whole && size > max_length_)) {
    input.skip(size);
    scanned_ = 0;
    skipping_ = skipping::value;
    is_open ? scanner_.stop_checking() : end_value();
    return error(errc::too_long, reading_value,
                 why == verdict::too_deep ? "it is nested more than " + std::to_string(max_depth_) + " deep"
                                          : "it is longer than " + std::to_string(max_length_) + " bytes");
  }
  const bool has_records = place_ == place::in_records;
  if (why == verdict::cut && (has_records || place_ == place::top_level)) {
    end_value();
    return error(errc::truncated, reading_value, detail::fault_of(why))
        .with_leftover(input.take(size).view());
  }
  end_value();
  if (has_records) {
    input.skip(size);
    skipping_ = skipping::record;
  }
  return error(errc::malformed, reading_value, detail::fault_of(why));
}

void decoder::end_value() noexcept {
  scanner_.reset();
  scanned_ = 0;
  skipping_ = skipping::nothing;
  if (first_place_ == place::before_array) place_ = place::after_element;
}

/// The end of the input ends a number or a literal, except where RFC 7464 says to suspect a cut.
decoded<bytes> decoder::decode_last(bytes& leftover) {
  if (place_ == place::top_level && detail::is_valid_word(leftover.view())) {
    end_value();
    return leftover.take(leftover.size());
  }
  if (leftover.empty() && first_place_ == place::before_array && place_ != place::after_array) {
    return error(errc::truncated, reading_array, "the input ended before its ]");
  }
  return need_more;
}

// This framer keeps to its own limit, so the driver can call it directly and inline it.
[[gnu::flatten]] void decoder::decode_all(context& ctx, bytes& input) {
  drive(ctx, input, [this](bytes& rest) { return decode(rest); });
}

void decoder::forget_input() noexcept {
  end_value();
  place_ = first_place_;
}

}  // namespace sluice::json
