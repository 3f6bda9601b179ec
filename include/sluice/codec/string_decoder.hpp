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
class string_decoder final : public reader<bytes&&>, public virtual per_channel {
 public:
  [[gnu::always_inline]] void on_read(context& ctx, bytes&& input) override {
    const std::string_view text = input.view();
    detail::spare_string* const spare = detail::this_thread_string();
    const bool ends_in_ascii = !text.empty() && static_cast<unsigned char>(text.back()) < 0x80;
    if (!ends_in_ascii || carried_size_ != 0 || spare == nullptr || !spare->suits(text.size())) [[unlikely]] {
      return read_with_care(ctx, input);
    }
    spare->lend(text, [&](std::string& lent) { ctx.pass(std::move(lent)); });
  }

  void on_input_closed(context& ctx) override;
  void on_input_recalled(context& ctx) override;
  void on_removed(context& ctx) override { on_input_recalled(ctx); }

 private:
  void read_with_care(context& ctx, const bytes& input);
  std::string take_carried();

  std::array<char, 3> carried_{};
  std::uint8_t carried_size_ = 0;
};

}  // namespace sluice
