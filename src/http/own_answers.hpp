#pragma once

#include <string>

#include <sluice/http/messages.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http::detail {

/// Only a `status_error` is meant for the client. Any other might tell it secrets.
inline response answer_for(const error& cause) {
  const std::optional<int> status = status_of(cause);
  const std::string text = status ? cause.message() : std::string(reason_of(500));
  return response::text(text + '\n', status.value_or(500)).with("X-Content-Type-Options", "nosniff");
}

}  // namespace sluice::http::detail
