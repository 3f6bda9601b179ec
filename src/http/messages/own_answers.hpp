#pragma once

#include <string>

#include <sluice/http/semantics.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http::detail {

inline bool is_interim(const response_head& head) noexcept { return head.status < 200 && head.status != 101; }

/// For what a route returns. After an interim one, the next request's answer would pass for this one's.
inline response&& as_final(response&& answer) {
  if (is_interim(answer)) [[unlikely]] {
    throw error(std::errc::invalid_argument, "answer with " + std::to_string(answer.status),
                "that is not a final status");
  }
  return std::move(answer);
}

}  // namespace sluice::http::detail
