#include "http/client/client_upload.hpp"

#include <algorithm>

namespace sluice::http::detail {

client_upload client_upload::written() noexcept {
  client_upload made({});
  made.is_written_ = true;
  return made;
}

std::optional<std::uint64_t> client_upload::length() const noexcept {
  if (const auto* whole = std::get_if<file>(&content_)) return whole->size();
  const auto* const whole = std::get_if<bytes>(&content_);
  return whole != nullptr && !is_written_ ? std::optional(whole->size()) : std::nullopt;
}

bool client_upload::goes_with(const request_head& head) const noexcept {
  constexpr std::size_t small_body = std::size_t{16} << 10;
  if (!exists()) return true;
  const auto* const whole = std::get_if<bytes>(&content_);
  return whole != nullptr && !is_written_ && whole->size() <= small_body && !head.expects_continue();
}

bytes client_upload::share() const noexcept {
  const auto* const whole = std::get_if<bytes>(&content_);
  return whole != nullptr ? whole->share() : bytes();
}

std::optional<body_end> client_upload::send(context& ctx) {
  if (is_written_) {
    std::optional<body_end> end = end_;
    if (unsent_.empty()) return end;
    is_used_ = true;
    ctx.write(std::exchange(unsent_, {}));
    return end;
  }
  if (const auto* whole = std::get_if<file>(&content_)) {
    ctx.write(*whole);
  } else if (auto* pieces = std::get_if<source>(&content_)) {
    is_used_ = true;
    ctx.write(std::move(*pieces));
  } else {
    // In slices, so that TLS does not make a second copy of all of it.
    ctx.write(source([rest = std::get<bytes>(content_).share()](std::size_t most) mutable {
      return rest.take(std::min(most, rest.size()));
    }));
  }
  return body_end();
}

void client_upload::close(const error& cause) {
  if (is_closed()) return;
  std::vector<promise<void>> waiting = std::move(writers_);
  if (sent_) waiting.push_back(std::move(*sent_));
  *this = client_upload({});
  end_cause_ = cause;
  for (promise<void>& each : waiting) each.set_error(cause);
}

void client_upload::add(chain piece, promise<void> writer) {
  if (end_cause_) return (void)writer.set_error(*end_cause_);
  unsent_.append(std::move(piece));
  writers_.push_back(std::move(writer));
}

void client_upload::finish(headers trailers, promise<void> sent) {
  if (end_cause_) return (void)sent.set_error(*end_cause_);
  end_ = body_end{std::move(trailers)};
  sent_ = std::move(sent);
}

void client_upload::note_sent() {
  if (sent_) sent_->set_value();
}

void client_upload::wake_writers() {
  for (promise<void>& each : std::exchange(writers_, {})) each.set_value();
}

}  // namespace sluice::http::detail
