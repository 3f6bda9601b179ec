#include <sluice/redis/encoders.hpp>

#include "redis/value_writer.hpp"

namespace sluice::redis {
namespace {

struct chain_sink {
  void write(std::string_view text) { made.append(text); }
  void write(bytes data) { made.append(std::move(data)); }

  chain made;
};

constexpr std::string_view streaming = "stream a reply";

[[noreturn]] void refuse_to_stream(std::string_view cause) {
  throw error(std::errc::invalid_argument, streaming, cause);
}

/// A header, the content and, for a string, the line's end.
chain framed(char type, std::size_t count, chain content) {
  content.prepend(detail::header(type, detail::declared_count(type, count)).view());
  if (type == '$' || type == ';') content.append(detail::line_end);
  return content;
}

}  // namespace

chain serialize(const value& any, version spoken) {
  chain_sink sink;
  detail::value_writer<chain_sink>::write(sink, any, spoken);
  return std::move(sink.made);
}

void command_encoder::on_write(context& ctx, command&& asked) {
  if (asked.size() == 0) throw error(std::errc::invalid_argument, "write a command", "it has no words");
  ctx.write(asked.encoded().share());
}

void value_encoder::on_write(context& ctx, value&& reply) {
  if (!streams_.empty()) [[unlikely]] {
    return write_in_stream(ctx, reply);
  }
  detail::value_writer<context>::write(ctx, reply, version_);
}

void value_encoder::on_write(context& /*ctx*/, version spoken) {
  if (!streams_.empty()) refuse_to_stream("the version cannot change before its end");
  version_ = spoken;
}

void value_encoder::on_write(context& ctx, begin_stream start) {
  if (start.kind != value_kind::bulk_string &&
      (start.kind < value_kind::array || start.kind == value_kind::push))
    refuse_to_stream("only a bulk string, an array, a set or a map can be streamed");
  if (!streams_.empty()) {
    if (streams_.back().kind == value_kind::bulk_string)
      refuse_to_stream("the pieces of a string must be text");
    ++streams_.back().count;
  }
  streams_.push_back({.kind = start.kind});
  if (version_ == version::resp3) ctx.write(detail::type_of(start.kind, version_) + std::string("?\r\n"));
}

void value_encoder::on_write(context& ctx, end_stream /*end*/) {
  if (streams_.empty()) refuse_to_stream("none has begun");
  if (streams_.back().kind == value_kind::map && streams_.back().count % 2 != 0)
    refuse_to_stream("the map's last key has no value");
  open_stream ended = std::move(streams_.back());
  streams_.pop_back();
  if (version_ == version::resp3) {
    ctx.write(std::string_view(ended.kind == value_kind::bulk_string ? ";0\r\n" : ".\r\n"));
  } else {
    gathered_ -= ended.gathered.size();
    emit(ctx, framed(detail::type_of(ended.kind, version_), ended.count, std::move(ended.gathered)));
  }
  if (!streams_.empty() || waiting_pushes_.empty()) return;
  gathered_ = 0;
  ctx.write(std::exchange(waiting_pushes_, {}));
}

void value_encoder::on_output_closing(context& ctx) {
  if (!streams_.empty()) ctx.fail(error(errc::truncated, streaming, "the channel was closed before its end"));
}

[[gnu::noinline]] void value_encoder::write_in_stream(context& ctx, const value& piece) {
  if (piece.kind() == value_kind::push) return gather(ctx, waiting_pushes_, serialize(piece, version_));
  open_stream& innermost = streams_.back();
  if (innermost.kind != value_kind::bulk_string) {
    ++innermost.count;
    return emit(ctx, serialize(piece, version_));
  }
  if (!piece.is_text() || piece.is_error()) refuse_to_stream("the pieces of a string must be text");
  const std::size_t size = piece.text().size();
  if (size == 0) return;  // An empty piece would end the string.
  innermost.count += size;
  emit(ctx, version_ == version::resp3 ? framed(';', size, piece.share_text()) : piece.share_text());
}

void value_encoder::emit(context& ctx, chain data) {
  if (version_ == version::resp3 || streams_.empty()) return ctx.write(std::move(data));
  gather(ctx, streams_.back().gathered, std::move(data));
}

/// These bytes are not declared as held: a producer that then waited for the channel to be writable would
/// never get to the end that releases them.
void value_encoder::gather(context& ctx, chain& into, chain data) {
  gathered_ += data.size();
  if (gathered_ > max_gathered_) {
    const error failure(errc::write_limit, streaming,
                        "over " + std::to_string(max_gathered_) + " bytes wait for its end");
    ctx.fail(failure);
    throw failure;
  }
  into.append_compactly(std::move(data));
}

}  // namespace sluice::redis
