#pragma once

#include <cstddef>

#include <sluice/codec/decoder.hpp>

namespace sluice {

/// Reads frames that all have the same length, as `bytes`.
class fixed_length_decoder final : public decoder<bytes> {
 public:
  explicit fixed_length_decoder(std::size_t length) : decoder(length) {}

  decoded<bytes> decode(bytes& input) override;

 private:
  std::size_t awaited_size(std::string_view /*input*/) const override { return limit(); }
  void decode_all(context& ctx, bytes& input) override;
};

}  // namespace sluice
