#include "http/codings/compressed_body.hpp"

#include <algorithm>
#include <utility>

namespace sluice::http::detail {

chain compressed_body::compress(const chain& input, bool is_last) {
  taken_ += input.size();
  if (length_ && (is_last ? taken_ != *length_ : taken_ > *length_))
    throw error(std::errc::invalid_argument, "compress a body", "its length is not its Content-Length");
  chain out;
  compressor_.compress(input, out);
  if (is_last) {
    compressor_.finish(out);
  } else if (!input.empty()) {
    compressor_.flush(out);
  }
  return out;
}

void compressing_output::begin(compressed_body body) {
  body_ = std::make_shared<compressed_body>(std::move(body));
  is_lazy_ = false;
}

/// Writes count at their full size until they are compressed. Were only the output counted, whoever writes
/// while the channel is writable could hold the loop for gigabytes.
void compressing_output::write(chain piece) {
  held_.append_compactly(std::move(piece));
  ctx_->flush_soon();
  recount();
}

void compressing_output::write(source piece) {
  flush();
  write_lazily(std::move(piece), false);
}

void compressing_output::flush() {
  if (!held_.empty()) emit(false);
}

void compressing_output::end() {
  emit(true);
  body_ = nullptr;
}

void compressing_output::detach() noexcept {
  ctx_ = nullptr;
  body_ = nullptr;
  held_ = {};
}

void compressing_output::emit(bool is_last) {
  try {
    chain input = std::exchange(held_, {});
    if (is_lazy_ || input.size() > most_compressed_at_once) {
      write_lazily(counted_until_read(std::move(input)), is_last);
    } else {
      ctx_->write(body_->compress(input, is_last));
    }
  } catch (...) {
    ctx_->fail(error::from_current_exception("compress a body"));  // The stream has a hole.
    throw;
  }
  recount();
}

/// Each read flushes, or input that compresses well would be read for long before there was any to return.
void compressing_output::write_lazily(source input, bool is_last) {
  is_lazy_ = true;
  ctx_->write(
      source([body = body_, input = std::move(input), is_last, has_ended = false](std::size_t most) mutable {
        if (has_ended) return bytes();
        chain gathered;
        while (!has_ended && gathered.size() < most) {
          bytes piece = input.read(most - gathered.size());
          has_ended = piece.empty();
          gathered.append_compactly(std::move(piece));
        }
        return body->compress(gathered, has_ended && is_last).flatten();
      }));
}

source compressing_output::counted_until_read(chain data) {
  const std::size_t size = data.size();
  in_sources_ += size;
  return source([data = std::move(data), size, self = shared_from_this(),
                 &home = ctx_->loop()](std::size_t most) mutable {
    if (!data.empty()) return data.take(std::min(most, data.part(0).size())).flatten();
    const auto release = [self, size] {
      self->in_sources_ -= size;
      self->recount();
    };
    home.in_loop() ? release() : void(home.post(release));  // The handler may be offloaded.
    return bytes();
  });
}

void compressing_output::recount() {
  if (ctx_ != nullptr) ctx_->set_held_bytes(held_.size() + in_sources_);
}

}  // namespace sluice::http::detail
