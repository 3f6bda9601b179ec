#pragma once

#include <optional>

#include "http/messages/body_queue.hpp"

namespace sluice::http::detail {

/// The final response, between the channel and whoever takes it.
class client_download {
 public:
  body_queue& body() noexcept { return body_; }

  // From the channel.

  void begin(response_head&& head, bool decompress);
  void set_trailers(headers trailers) noexcept { trailers_ = std::move(trailers); }

  // For the taker.

  const response_head& head() const noexcept { return *head_; }
  void gather(promise<response> whole, std::size_t limit);
  const promise<response>& whole() const noexcept { return *whole_; }

  /// For any thread.
  headers trailers() const { return body_.is_exhausted() ? trailers_ : headers(); }

  /// Gives the taker what there is. If the body proves malformed or too long, that is returned, and the body
  /// is to be spoilt with it.
  [[nodiscard]] result<void> serve();

 private:
  result<void> serve_gatherer();

  std::optional<response_head> head_;
  body_queue body_;
  headers trailers_;
  std::optional<promise<response>> whole_;
};

}  // namespace sluice::http::detail
