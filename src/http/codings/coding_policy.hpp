#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sluice/http/response_compressor.hpp>

#include "http/codings/compressed_body.hpp"

namespace sluice::http::detail {

/// What compressing a response must know of its request.
struct coding_wishes {
  coding_wishes(const request_head& asked, const response_compressor_options& options);

  std::string_view coding;  ///< Empty for none.
  std::string cached_tags;  ///< The value of `If-None-Match`.
  bool is_head;
};

/// Throws for a level that its coding does not have.
void check_levels(const response_compressor_options& options);

/// Decides whether a response is compressed, and changes its head to suit. `size` is that of its body, if
/// that is known apart from the head.
std::optional<compressed_body> apply_coding(response_head& head, std::optional<std::uint64_t> size,
                                            const coding_wishes& wishes,
                                            const response_compressor_options& options);

/// For a body that `apply_coding` has chosen, and that is all there.
bytes compress_whole(std::string_view body, const coding_wishes& wishes,
                     const response_compressor_options& options);

}  // namespace sluice::http::detail
