#include "websocket/masking.hpp"

#include <sluice/loop/loop_local.hpp>

#include "websocket/random.hpp"

namespace sluice::websocket::detail {
namespace {

/// One call of the generator costs as much as framing dozens of messages.
struct key_stock {
  std::array<mask_key, 256> keys{};
  std::size_t left = 0;
};

constexpr std::size_t vectors_in_a_step = 8;

#ifdef __x86_64__
[[gnu::target("avx2")]] bool copy_masked_with_avx2(char* out, std::string_view in, mask_key key) noexcept {
  return mask_vectors<vector_of_32, vectors_in_a_step>(out, in, key);
}
#endif

}  // namespace

mask_key new_mask_key() {
  auto& stock = loop_singleton<key_stock>();
  if (stock.left == 0) {
    stock.keys = random_value<decltype(stock.keys)>();
    stock.left = stock.keys.size();
  }
  return stock.keys[--stock.left];
}

[[gnu::noinline]] bool copy_long_masked(char* out, std::string_view in, mask_key key) noexcept {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return copy_masked_with_avx2(out, in, key);
#endif
  return mask_vectors<vector_of_16, vectors_in_a_step>(out, in, key);
}

}  // namespace sluice::websocket::detail
