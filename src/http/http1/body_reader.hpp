#pragma once

#include <cstdint>

#include "http/http1/head_parser.hpp"

namespace sluice::http::detail {

/// Takes a body out of its framing. It knows no I/O.
class body_reader {
 public:
  void expect_length(std::uint64_t length) noexcept {
    place_ = place::counted;
    remaining_ = length;
  }
  void expect_chunks() noexcept { place_ = place::chunk_size; }
  void expect_close() noexcept { place_ = place::until_close; }

  bool is_reading() const noexcept { return place_ != place::outside; }
  bool ends_with_connection() const noexcept { return place_ == place::until_close; }

  /// What one call gives. There can be both.
  struct step {
    bytes piece = {};
    std::optional<body_end> end = {};
  };

  /// If it consumes nothing, it needs more. Bad input throws a `status_error`.
  step next(bytes& input, std::size_t max_trailers);

  /// The unconsumed input will not come again.
  void forget_input() noexcept { trailers_.reset(); }
  void reset() noexcept { *this = {}; }

 private:
  enum class place : std::uint8_t {
    outside,
    counted,
    until_close,
    chunk_size,
    chunk_data,
    chunk_end,
    trailers
  };

  bytes take_data(bytes& input);
  void read_chunk_size(bytes& input);

  place place_ = place::outside;
  std::uint64_t remaining_ = 0;
  head_parser trailers_;
};

}  // namespace sluice::http::detail
