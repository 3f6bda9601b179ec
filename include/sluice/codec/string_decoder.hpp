#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <sluice/buffer/bytes.hpp>
#include <sluice/channel/handler.hpp>

namespace sluice {

/// Reads `bytes` as `std::string`. Strings need no encoder: they are written as they are.
///
/// Behind a framer, each frame is one string. With none, each read is, except that a UTF-8 character that a
/// read cuts short waits for its other bytes. Nothing is validated or changed.
class string_decoder final : public reader<bytes> {
 public:
  void on_read(context& ctx, bytes input) override {
    const bool ends_in_ascii = input.empty() || static_cast<unsigned char>(input.view().back()) < 0x80;
    if (ends_in_ascii && carried_size_ == 0) [[likely]] {
      return ctx.pass(input.to_string());
    }
    read_with_care(ctx, input);
  }

  void on_input_closed(context& ctx) override;
  void on_removed(context& ctx) override;

 private:
  void read_with_care(context& ctx, const bytes& input);
  std::string take_carried();

  std::array<char, 3> carried_{};
  std::uint8_t carried_size_ = 0;
};

}  // namespace sluice
