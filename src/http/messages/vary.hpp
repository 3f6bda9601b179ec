#pragma once

#include <string_view>

#include <sluice/http/headers.hpp>

namespace sluice::http::detail {

/// Tells caches that the answer depends on that field of the request, unless they are told so already.
inline void vary_by(headers& answer, std::string_view name) {
  if (!answer.has_item("Vary", name) && !answer.has_item("Vary", "*")) answer.add("Vary", name);
}

}  // namespace sluice::http::detail
