#include <sluice/codec/string_decoder.hpp>

#include <bit>

namespace sluice {
namespace {

/// How many bytes at the end of `text` begin a character that they do not finish.
std::size_t unfinished_size(std::string_view text) {
  constexpr std::size_t longest_character = 4;
  for (std::size_t size = 1; size < longest_character && size <= text.size(); ++size) {
    // A first byte's leading ones give the character's length. A continuation byte has one.
    const auto ones =
        static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[text.size() - size])));
    if (ones != 1) return ones > size && ones <= longest_character ? size : 0;
  }
  return 0;
}

}  // namespace

void string_decoder::read_with_care(context& ctx, const bytes& input) {
  std::string text = carried_size_ == 0 ? input.to_string() : take_carried().append(input.view());
  if (const std::size_t unfinished = unfinished_size(text); unfinished != 0 && !ctx.reads_frames()) {
    carried_size_ =
        static_cast<std::uint8_t>(text.copy(carried_.data(), unfinished, text.size() - unfinished));
    text.resize(text.size() - unfinished);
    if (text.empty()) return;
  }
  ctx.pass(std::move(text));
}

void string_decoder::on_input_closed(context& ctx) {
  if (carried_size_ == 0) return;
  ctx.pass_error(error(errc::truncated, "read a string", "the input ended inside a UTF-8 character")
                     .with_leftover(take_carried()));
}

void string_decoder::on_input_recalled(context& ctx) { ctx.unread(bytes::copy_of(take_carried())); }

std::string string_decoder::take_carried() { return {carried_.data(), std::exchange(carried_size_, 0)}; }

}  // namespace sluice
