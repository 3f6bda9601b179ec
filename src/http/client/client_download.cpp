#include "http/client/client_download.hpp"

#include <sluice/http/versions.hpp>

#include "http/codings/codings.hpp"

namespace sluice::http::detail {

void client_download::begin(response_head&& head, bool decompress) {
  // A part of a compressed body cannot be undone by itself.
  if (decompress && head.has_body && head.status != 206) body_.set_decompressor(take_coding(head.headers));
  head.shrink_to_fit();
  head_ = std::move(head);
}

void client_download::gather(promise<response> whole, std::size_t limit) {
  whole_ = std::move(whole);
  body_.start_gathering(limit);
}

result<void> client_download::serve() {
  if (result<void> served = body_.serve_reader(); !served) return served;
  return whole_ ? serve_gatherer() : result<void>();
}

result<void> client_download::serve_gatherer() {
  using enum body_queue::gathering;
  if (const error* failure = body_.failure()) {
    const error cause = *failure;
    body_.spoil(cause);
    std::exchange(whole_, std::nullopt)->set_error(cause);
    return {};
  }
  if (!head_) return {};
  const result<body_queue::gathering> progress =
      !head_->has_body || body_.may_fit(head_->headers) ? body_.gather() : over_limit;
  if (!progress) return std::unexpected(progress.error());
  if (*progress == over_limit) return std::unexpected(response_error(body_.gatherer()->too_large()));
  if (*progress == unfinished) return {};

  response answer(std::move(*head_));
  answer.body = body_.take_gathered();
  answer.trailers = std::move(trailers_);
  std::exchange(whole_, std::nullopt)->set_value(std::move(answer));
  return {};
}

}  // namespace sluice::http::detail
