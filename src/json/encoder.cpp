#include <limits>
#include <utility>

#include <sluice/json/codec.hpp>

#include "json/faults.hpp"
#include "json/grammar.hpp"

namespace sluice::json {
namespace {

/// A scanner takes no memory for this many levels.
constexpr std::size_t depth_without_memory = 64;

/// Empty if the text is one value, with or without whitespace around it.
std::string_view fault_in(std::string_view text, std::size_t max_depth) {
  while (!text.empty() && detail::is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && detail::is_space(text.back())) text.remove_suffix(1);
  if (text.empty()) return "the text is empty";
  detail::value_scanner scanner(max_depth);
  const auto [why, size] = scanner.scan(text);
  if (scanner.is_word()) return detail::is_valid_word(text) ? "" : detail::fault_of(detail::verdict::whole);
  if (why != detail::verdict::whole) return detail::fault_of(why);
  return size == text.size() ? "" : "more follows its end, and each write must be one value";
}

}  // namespace

std::string_view encoder::take_prefix() noexcept {
  if (layout_ == layout::array) return std::exchange(has_written_, true) ? "," : "[";
  return {&detail::record_separator, layout_ == layout::records ? 1U : 0U};
}

void encoder::on_write(context& ctx, chain&& text) {
  const std::string_view fault = fault_in(text.flatten().view(), std::numeric_limits<std::size_t>::max());
  if (!fault.empty()) throw error(errc::malformed, "write a JSON value", fault);
  if (const std::string_view prefix = take_prefix(); !prefix.empty()) text.prepend(prefix);
  ctx.write(std::move(text.append("\n")));
}

char* encoder::frame_in_place(std::string_view text, char* out) noexcept {
  if (!fault_in(text, depth_without_memory).empty()) return nullptr;
  if (const std::string_view prefix = take_prefix(); !prefix.empty()) *out++ = prefix.front();
  copy_bytes(out, text);
  out[text.size()] = '\n';
  return out + text.size() + 1;
}

void encoder::on_output_closing(context& ctx) {
  if (layout_ == layout::array) ctx.write(std::string_view(has_written_ ? "]\n" : "[]\n"));
}

}  // namespace sluice::json
