#include <sluice/handler/held_output.hpp>

#include <utility>

namespace sluice {
namespace {

/// A flush after every byte must not hold far more memory than is counted. The end comes only once.
std::size_t held_size_of(const output_mark& mark) noexcept { return mark.ends_output() ? 0 : 256; }

}  // namespace

void held_output::hold(context& ctx, chain&& data) {
  if (entries_.empty() || !std::holds_alternative<chain>(entries_.back())) entries_.emplace_back(chain());
  size_ += data.size();
  std::get<chain>(entries_.back()).append_compactly(std::move(data));
  ctx.set_held_bytes(size_);
}

void held_output::hold(context& ctx, output_mark mark) {
  size_ += held_size_of(mark);
  entries_.emplace_back(std::move(mark));
  ctx.set_held_bytes(size_);
}

bool held_output::must_wait(const output_mark& mark) const noexcept {
  return is_releasing_ || !entries_.empty() || (mark.ends_output() && !mark.ends_input());
}

void held_output::release(context& ctx) {
  release(
      ctx, [&ctx](chain&& data) { ctx.write(std::move(data)); },
      [&ctx](output_mark mark) { ctx.pass_mark(std::move(mark)); });
}

void held_output::release(context& ctx, const std::function<void(chain&&)>& write,
                          const std::function<void(output_mark)>& pass_mark) {
  const bool was_releasing = std::exchange(is_releasing_, true);
  while (!entries_.empty()) {
    std::variant<chain, output_mark> oldest = std::move(entries_.front());
    entries_.pop_front();
    auto* const data = std::get_if<chain>(&oldest);
    const std::size_t size = data != nullptr ? data->size() : held_size_of(std::get<output_mark>(oldest));
    data != nullptr ? write(std::move(*data)) : pass_mark(std::move(std::get<output_mark>(oldest)));
    size_ -= size;  // Only now, or the channel would seem writable in between.
    ctx.set_held_bytes(size_);
  }
  is_releasing_ = was_releasing;
}

}  // namespace sluice
