#include "http/http1/body_writer.hpp"

#include <array>
#include <charconv>

namespace sluice::http::detail {
namespace {

class chunk_line {
 public:
  explicit chunk_line(std::uint64_t size) noexcept {
    char* const end = std::to_chars(text_.begin(), text_.end(), size, 16).ptr;
    size_ = static_cast<std::size_t>(end - text_.begin()) + std::string_view("\r\n").copy(end, 2);
  }

  std::string_view view() const noexcept { return {text_.data(), size_}; }

 private:
  std::array<char, 18> text_{};
  std::size_t size_;
};

chain as_chunk(chain piece) {
  // A small piece that is a slice of a read has no room around it, and three parts cost more than a copy.
  constexpr std::size_t worth_linking = 2048;
  if (const bytes* const whole = piece.if_contiguous(); whole != nullptr && whole->size() < worth_linking) {
    const chunk_line line(whole->size());
    return std::move(
        buffer(line.view().size() + whole->size() + 2).write(line.view()).write(*whole).write("\r\n"));
  }
  piece.prepend(chunk_line(piece.size()).view()).append("\r\n");
  return piece;
}

source in_chunks(source whole) {
  return source([whole = std::move(whole), chunk = chain()](std::size_t most) mutable {
    if (chunk.empty()) {
      if (bytes piece = whole.read(most); !piece.empty()) chunk = as_chunk(std::move(piece));
    }
    return chunk.empty() ? bytes() : chunk.take_part();
  });
}

source of_length(source whole, length_check counted) {
  return source([whole = std::move(whole), counted](std::size_t most) mutable {
    bytes piece = whole.read(most);
    piece.empty() ? counted.end() : counted.admit(piece.size());
    return piece;
  });
}

}  // namespace

bool body_writer::admit(std::uint64_t size) {
  if (framing_ == framing::outside) {
    throw error(std::errc::invalid_argument, "write a body", "it must follow a head with has_body");
  }
  counted_.admit(size);
  return framing_ != framing::dropped && size != 0;  // An empty chunk would be the last.
}

void body_writer::write(context& ctx, chain piece) {
  if (admit(piece.size()))
    ctx.write(framing_ == framing::chunked ? as_chunk(std::move(piece)) : std::move(piece));
}

void body_writer::write(context& ctx, source piece) {
  const framing kind = framing_;
  if (const file* const whole = piece.as_file()) {
    if (!admit(whole->size())) return;
    if (kind == framing::chunked) ctx.write(chunk_line(whole->size()).view());
    ctx.write(std::move(piece));
    if (kind == framing::chunked) ctx.write("\r\n");
  } else if (kind == framing::counted) {
    ctx.write(of_length(std::move(piece), std::exchange(counted_, length_check(0))));
  } else if (admit(1)) {
    ctx.write(kind == framing::chunked ? in_chunks(std::move(piece)) : std::move(piece));
  }
}

[[gnu::noinline]] void body_writer::write_rest(context& ctx, response& whole) {
  write(ctx, std::move(whole.body));
  if (whole.streamed) write(ctx, std::move(*whole.streamed));
  end(ctx, whole.trailers);
}

void body_writer::end(context& ctx, const headers& trailers) {
  admit(0);
  counted_.end();
  if (std::exchange(framing_, framing::outside) != framing::chunked) return;
  if (trailers.empty()) return ctx.write("0\r\n\r\n");
  ctx.write(
      std::move(buffer(trailers.text().size() + 5).write("0\r\n").write(trailers.text()).write("\r\n")));
}

}  // namespace sluice::http::detail
