#include "websocket/message_assembler.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "websocket/utf8.hpp"
#include "websocket/violation.hpp"

namespace sluice::websocket::detail {
namespace {

constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

/// Deflate expands at most about a thousand times.
constexpr std::size_t compressed_step = 1024;

}  // namespace

message_assembler::message_assembler(const options& settings, std::unique_ptr<inflater> agreed) noexcept
    : inflater_(std::move(agreed)),
      max_message_(settings.read_fragments ? no_limit : settings.max_message),
      max_decompressed_(settings.max_decompressed),
      passes_fragments_(settings.read_fragments) {}

void message_assembler::begin_frame(frame_type type, std::uint64_t size) {
  const bool continues = type.code == opcode::continuation;
  if (continues != is_inside_message_) {
    refuse(close_code::protocol_error,
           continues ? "it continues no message" : "it begins a message inside another");
  }
  if (type.is_compressed && (continues || !inflater_)) {
    refuse(close_code::protocol_error, "it has a reserved bit set");
  }
  if (!continues) {
    is_inside_message_ = true;
    kind_ = static_cast<message_kind>(type.code);
    is_compressed_ = type.is_compressed;
    size_ = 0;
  }
  if (is_compressed_ || passes_fragments_) return;
  if (size > size_limit() - size_) refuse_size();
  size_ += size;
}

std::size_t message_assembler::largest_step() const noexcept {
  return is_compressed_ ? compressed_step : no_limit;
}

void message_assembler::add(context& ctx, bytes payload, std::optional<mask_key> key, bool ends_message) {
  if (!is_compressed_) return add_plain(ctx, std::move(payload), key, ends_message);
  std::array<char, compressed_step> unmasked;
  copy_masked(unmasked.data(), payload.view(), key.value_or(0));
  add_compressed(ctx, {unmasked.data(), payload.size()});
  if (!ends_message) return;
  add_compressed(ctx, inflater_->missing_end());
  inflater_->end_message();
  add_plain(ctx, {}, std::nullopt, true);
}

void message_assembler::add_compressed(context& ctx, std::string_view payload) {
  for (bytes piece; !(piece = inflater_->next_piece(payload)).empty();) {
    // What is within the limit comes first, so that the verdict does not depend on where pieces end.
    const std::size_t allowed = std::min(piece.size(), size_limit() - size_);
    size_ += allowed;
    budget_.spend(allowed);
    add_plain(ctx, piece.take(allowed), std::nullopt, false);
    if (!piece.empty()) refuse_size();
  }
}

void message_assembler::add_plain(context& ctx, bytes payload, std::optional<mask_key> key,
                                  bool ends_message) {
  const bool goes_on_now = ends_message || passes_fragments_;
  if (!key && goes_on_now && gathered_.empty()) {
    check_text(payload.view());
    return pass_on(ctx, std::move(payload), ends_message);
  }
  const std::size_t checked = gathered_.size() - unfinished_;
  if (!goes_on_now)
    gathered_.reserve(payload.size() + room_for_announced(size_, gathered_.size() + payload.size()));
  const bool is_ascii =
      copy_masked(gathered_.prepare(payload.size()).data(), payload.view(), key.value_or(0));
  gathered_.commit(payload.size());
  if (!is_ascii || unfinished_ != 0) check_text(gathered_.view().substr(checked));
  if (goes_on_now) pass_on(ctx, std::move(gathered_), ends_message);
}

/// `text` begins where a character does.
void message_assembler::check_text(std::string_view text) {
  if (kind_ != message_kind::text) return;
  const std::optional<std::size_t> unfinished = unfinished_character(text);
  if (!unfinished) refuse_text();
  unfinished_ = *unfinished;
}

void message_assembler::pass_on(context& ctx, bytes data, bool ends_message) {
  if (unfinished_ != 0) {
    if (ends_message) refuse_text();
    gathered_.write(data.slice(data.size() - unfinished_));
    data = data.take(data.size() - unfinished_);
  }
  is_inside_message_ = !ends_message;
  if (!passes_fragments_) return ctx.pass(message(kind_, std::move(data)));
  if (data.empty() && !ends_message) return;
  fragment piece(kind_, std::move(data), ends_message);
  piece.is_checked_ = true;
  ctx.pass(std::move(piece));
}

std::size_t message_assembler::size_limit() const noexcept {
  return is_compressed_ ? std::min(max_message_, max_decompressed_) : max_message_;
}

void message_assembler::refuse_size() const {
  refuse(close_code::too_big, "its message is longer than " + std::to_string(size_limit()) + " bytes");
}

}  // namespace sluice::websocket::detail
