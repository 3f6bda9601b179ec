#include <sluice/buffer/buffer.hpp>

#include <algorithm>
#include <limits>
#include <new>

#include <sluice/base/error.hpp>

namespace sluice {

buffer::buffer(bytes&& frozen, std::size_t count) {
  bytes source = std::move(frozen);
  if (source.block_ && detail::is_unique(*source.block_)) {
    limit_ = source.block_->limit();
    readable::operator=(std::move(source));
    reserve(count);
  } else if (!source.empty() || count != 0) {
    grow(source.size() + std::min(count, std::numeric_limits<std::size_t>::max() - source.size()),
         source.view());
  }
}

buffer& buffer::write_unsigned(std::uint64_t value, std::size_t width, std::endian order) {
  if (width - 1 >= sizeof value) detail::throw_bad_width(width);
  if (!detail::fits_width(value, width)) {
    throw error(std::errc::value_too_large, "write " + std::to_string(value),
                "it does not fit in " + std::to_string(width) + " bytes");
  }
  detail::store_unsigned(prepare(width).data(), value, width, order);
  last_ += width;
  return *this;
}

void buffer::grow(std::size_t count, std::string_view data) {
  if (count > std::numeric_limits<std::size_t>::max() - size()) throw std::bad_alloc();
  // Room in proportion to what is kept makes the copying linear overall.
  buffer larger(size() + std::max(count, size() / 2));
  larger.last_ += view().copy(larger.last_, size());
  larger.last_ += data.copy(larger.last_, data.size());
  *this = std::move(larger);
}

}  // namespace sluice
