#include "websocket/message_writer.hpp"

#include <limits>

#include "websocket/shared_frames.hpp"
#include "websocket/utf8.hpp"

namespace sluice::websocket::detail {
namespace {

error message_is_unfinished() {
  return {errc::malformed, "write a WebSocket message", "another one still lacks its last fragment"};
}

}  // namespace

message_writer::message_writer(side sender, const options& settings,
                               std::unique_ptr<deflater> agreed) noexcept
    : frames_(sender),
      deflater_(std::move(agreed)),
      compress_from_(deflater_ ? settings.compress_from : std::numeric_limits<std::size_t>::max()),
      plain_kind_(settings.plain_writes) {}

bool message_writer::may_begin_message() const {
  if (state_ == state::inside_message) throw message_is_unfinished();
  return !has_closed();
}

/// Apart, so that the short way has no chain to prepare for.
[[gnu::noinline]] void message_writer::write_message(context& ctx, message_kind kind, bytes&& data) {
  if (goes_as_it_is(data.size()) && frames_.add_to_batch(ctx, {opcode_for(kind)}, data.view())) return;
  write_message(ctx, kind, chain(std::move(data)));
}

void message_writer::write_message(context& ctx, message_kind kind, chain&& data) {
  if (!may_begin_message()) return;
  const frame_type type{.code = opcode_for(kind), .is_compressed = !goes_as_it_is(data.size())};
  frames_.write(ctx, type, type.is_compressed ? deflater_->compress(data) : std::move(data));
}

void message_writer::write(context& ctx, chain&& plain) {
  if (plain_kind_ == message_kind::text && !is_utf8(plain.flatten().view())) throw text_is_not_utf8();
  write_message(ctx, plain_kind_, std::move(plain));
  frames_.flush(ctx);  // The next ones can then be framed in place.
}

char* message_writer::frame_in_place(std::string_view plain, char* out) const noexcept {
  if (!goes_as_it_is(plain.size()) || frames_.holds_frames() || frames_.sender() != side::server)
    return nullptr;
  char* const body = put_header(out, {opcode_for(plain_kind_)}, plain.size());
  const bool is_valid =
      copy_masked(body, plain, 0) || plain_kind_ != message_kind::text || passes_utf8_validator(plain);
  return is_valid ? body + plain.size() : nullptr;
}

void message_writer::write(context& ctx, fragment&& piece) {
  if (has_closed()) return;
  const message_kind kind = piece.kind();
  const bool is_first = state_ == state::between_messages;
  const bool is_last = piece.is_last();
  if (!is_first && kind != fragments_kind_) throw message_is_unfinished();
  chain data = piece.is_text() ? whole_characters_of(std::move(piece)) : std::move(piece).data();
  if (is_first && is_last) return write_message(ctx, kind, std::move(data));

  fragments_kind_ = kind;
  state_ = is_last ? state::between_messages : state::inside_message;
  const frame_type type{.code = is_first ? opcode_for(kind) : opcode::continuation,
                        .is_final = is_last,
                        .is_compressed = is_first && deflater_ != nullptr};
  frames_.write(ctx, type, deflater_ ? deflater_->compress_fragment(data, is_last) : std::move(data));
}

/// A character that is cut off waits for the next fragment, so what has been sent is always valid.
bytes message_writer::whole_characters_of(fragment&& piece) {
  bytes text = std::move(piece.data_);
  if (piece.is_checked_ && unfinished_.empty()) return text;
  if (!unfinished_.empty()) text = std::move(buffer().write(unfinished_).write(text));
  const std::optional<std::size_t> cut = unfinished_character(text.view());
  if (!cut || (*cut != 0 && piece.is_last())) throw text_is_not_utf8();
  bytes whole = text.take(text.size() - *cut);
  unfinished_ = text.empty() ? bytes() : text.copy();
  return whole;
}

void message_writer::write(context& ctx, prepared&& shared) {
  shared_frames& encoded = *shared.frames_;
  const bool is_server = frames_.sender() == side::server;
  if (is_server && goes_as_it_is(shared.size())) return frames_.write_whole(ctx, encoded.plain());
  if (!may_begin_message()) return;
  if (!is_server || !deflater_->admits_foreign(shared.size())) {
    return write_message(ctx, encoded.kind(), encoded.payload());
  }
  deflater_->note_foreign();
  frames_.write_whole(ctx, encoded.compressed(deflater_->level()));
}

void message_writer::write(context& ctx, source&& content) {
  if (may_begin_message()) frames_.write_source(ctx, std::move(content));
}

void message_writer::write_close(context& ctx, bytes payload) {
  if (std::exchange(state_, state::closed) == state::closed) return;
  frames_.write(ctx, {opcode::close}, std::move(payload));
  frames_.flush(ctx);
}

}  // namespace sluice::websocket::detail
