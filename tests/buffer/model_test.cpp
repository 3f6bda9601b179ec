// Random operations, each also applied to a `std::string`. Slices are kept to the end, to show that nothing
// written later has changed them.

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <vector>

#include <sluice/buffer/chain.hpp>

#include "support/probes.hpp"
#include "support/seeded_random.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::test::model_test {
namespace {

/// The lowest `width` bytes of `value`, as they are on the wire.
std::string spelt(std::uint64_t value, std::size_t width, std::endian order) {
  std::string digits;
  for (; digits.size() < width; value /= 256) digits += static_cast<char>(value % 256);
  if (order == std::endian::big) std::ranges::reverse(digits);
  return digits;
}

template <number T>
std::string spelt(T value, std::endian order) {
  return spelt(std::bit_cast<detail::unsigned_of_size<sizeof(T)>>(value), sizeof(T), order);
}

class string_model {
 public:
  explicit string_model(std::uint64_t seed) : random_(seed) {}

  template <class Data>
  void run() {
    Data data;
    for (int step = 0; step < 600 && !::testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE(step);
      order_ = one_in(2) ? std::endian::big : std::endian::little;
      one_in(3) ? consume(data) : change(data);
      if (one_in(20)) overstep(data);
      if (one_in(20)) data = Data(std::move(data));
      look_at(data);
      look_closer(data);
    }
    for (const auto& [slice, expected] : kept_) ASSERT_EQ(slice.to_string(), expected);
  }

 private:
  bool one_in(std::size_t many) { return random_.up_to(many - 1) == 0; }
  std::size_t any_count() { return random_.up_to(one_in(2) ? text_.size() : text_.size() / 4); }
  std::uint64_t any_bits() { return random_.up_to(SIZE_MAX - 1); }

  template <class Use>
  void with_any_number(Use use) {
    switch (random_.up_to(4)) {
      case 0: return use(static_cast<std::int8_t>(any_bits()));
      case 1: return use(static_cast<std::uint16_t>(any_bits()));
      case 2: return use(static_cast<std::int32_t>(any_bits()));
      case 3: return use(any_bits());
      default: return use(static_cast<double>(any_bits()) / 7);
    }
  }

  static std::string take_front(std::string& text, std::size_t count) {
    std::string front = text.substr(0, count);
    text.erase(0, count);
    return front;
  }
  std::string take_front(std::size_t count) { return take_front(text_, count); }
  void keep(chain slice, std::string expected) { kept_.emplace_back(std::move(slice), std::move(expected)); }

  // What all three types can do.

  template <class Data>
  void consume(Data& data) {
    const std::size_t count = any_count();
    switch (random_.up_to(3)) {
      case 0: return data.skip(take_front(count).size());
      case 1: return keep(data.take(count), take_front(count));
      case 2: return consume_in_its_own_way(data);
      default:
        return with_any_number([&]<class T>(T /*any*/) {
          if (text_.size() < sizeof(T)) return;
          EXPECT_EQ(spelt(data.template read<T>(order_), order_), take_front(sizeof(T)));
        });
    }
  }

  /// `look_at` then sees that nothing was consumed.
  template <class Data>
  void overstep(Data& data) {
    const std::size_t beyond = one_in(2) ? text_.size() + 1 : SIZE_MAX - random_.up_to(8);
    const auto expect_refused = [](auto call) { EXPECT_EQ(code_thrown_by(call), errc::out_of_bounds); };
    expect_refused([&] { data.skip(beyond); });
    expect_refused([&] { data.take(beyond); });
    expect_refused([&] { data.template peek<std::uint16_t>(beyond - 2); });
    if constexpr (std::same_as<Data, buffer>) {
      expect_refused([&] { data.template set<std::uint16_t>(beyond - 2, 0); });
      expect_refused([&] { data.commit(data.room() + 1); });
    } else {
      const std::size_t offset = any_count();
      expect_refused([&] { data.slice(offset, beyond - offset); });
    }
  }

  template <class Data>
  void look_at(const Data& data) {
    ASSERT_EQ(data.to_string(), text_);
    ASSERT_EQ(data.size(), text_.size());
    ASSERT_EQ(data.empty(), text_.empty());
    const std::string sought = random_.text(5);
    const std::size_t from = random_.up_to(text_.size() + 1);
    ASSERT_EQ(data.find(sought, from), text_.find(sought, from));
    with_any_number([&]<class T>(T /*any*/) {
      if (from + sizeof(T) > text_.size()) return;
      EXPECT_EQ(spelt(data.template peek<T>(from, order_), order_), text_.substr(from, sizeof(T)));
    });
    if (one_in(50)) {
      ASSERT_EQ(hex_dump(data), hex_dump(text_));
    }
  }

  // Buffers and bytes.

  void consume_in_its_own_way(readable& data) {
    const std::size_t count = one_in(2) ? any_count() : std::min(text_.size(), random_.up_to(8));
    const bool as_number = count >= 1 && count <= 8;
    EXPECT_EQ(as_number ? spelt(data.read_unsigned(count, order_), count, order_) : data.read_string(count),
              take_front(count));
  }

  void look_closer(const readable& data) {
    ASSERT_TRUE(data == text_ && data != text_ + "!" && data == data.copy());
    ASSERT_TRUE(data.span().size() == text_.size() && data.view().data() == data.data());
    if (text_.empty()) return;
    const std::size_t at = random_.up_to(text_.size() - 1);
    const std::size_t width = std::min(1 + random_.up_to(7), text_.size() - at);
    ASSERT_EQ(data[at], text_[at]);
    ASSERT_EQ(data.find('a', at), text_.find('a', at));
    ASSERT_EQ(spelt(data.peek_unsigned(at, width, order_), width, order_), text_.substr(at, width));
  }

  void change(buffer& data) {
    switch (random_.up_to(9)) {
      case 0: return reserve(data);
      case 1: data = buffer(bytes(std::move(data))); return;
      case 2: data.clear(); return text_.clear();
      case 3:
        return with_any_number([&]<class T>(T value) {
          const std::size_t at = any_count();
          if (at + sizeof(T) > text_.size()) return;
          data.set<T>(at, value, order_);
          text_.replace(at, sizeof(T), spelt(value, order_));
        });
      case 4:
        return with_any_number([&]<class T>(T value) {
          data.write<T>(value, order_);
          text_ += spelt(value, order_);
        });
      default: text_ += write_something(data);
    }
  }

  std::string write_something(buffer& data) {
    std::string text = random_.text(one_in(2) ? 200 : 70);
    switch (random_.up_to(6)) {
      case 0: data.write(std::string(text)); break;
      case 1: data.write(bytes::copy_of(text)); break;
      case 2: data.write(std::as_bytes(std::span(text))); break;
      case 3: data.commit(text.copy(data.prepare(text.size()).data(), text.size())); break;
      case 4: data.write(data); return text_;
      case 5: {
        const std::size_t width = 1 + random_.up_to(7);
        const std::uint64_t value = any_bits() >> (64 - 8 * width);
        data.write_unsigned(value, width, order_);
        return spelt(value, width, order_);
      }
      default: data.write(text);
    }
    return text;
  }

  template <class Data>
  void reserve(Data& data) {
    const std::size_t count = random_.up_to(one_in(2) ? 2000 : 100);
    data.reserve(count);
    EXPECT_GE(data.room(), count);
  }

  bytes in_any_memory(const std::string& text) {
    switch (random_.up_to(2)) {
      case 0: return bytes::wrap(std::string(text));
      case 1: return bytes::copy_of(text);
      default: {
        auto memory = std::make_unique<std::string>(text);
        const std::string_view lent = *memory;
        return bytes::wrap(lent, [memory = std::move(memory)] {});
      }
    }
  }

  void change(bytes& data) {
    const std::size_t count = any_count();
    switch (random_.up_to(5)) {
      case 0: return keep(data.share(), text_);
      case 1: return keep(data.slice(count), text_.substr(count));
      case 2:
        data = data.slice(count / 2, count / 2);
        text_ = text_.substr(count / 2, count / 2);
        return;
      case 3: data = in_any_memory(text_ = random_.text(1000)); return;
      case 4:
        data.shrink_to_fit();
        EXPECT_FALSE(data.pins_larger_block());
        return;
      default: {
        buffer thawed(std::move(data));
        change(thawed);
        data = std::move(thawed);
      }
    }
  }

  // Chains.

  void consume_in_its_own_way(chain& data) {
    bytes part = data.take_part();
    const std::size_t size = part.size();
    EXPECT_EQ(size == 0, text_.empty());
    keep(std::move(part), take_front(size));
  }

  void look_closer(const chain& data) {
    std::string joined;
    for (std::size_t index = 0; index < data.part_count(); joined += data.part(index++).view()) {
      ASSERT_FALSE(data.part(index).empty());
    }
    ASSERT_EQ(joined, text_);
    if (const bytes* whole = data.if_contiguous()) {
      ASSERT_EQ(whole->view(), text_);
    }
    const std::size_t offset = any_count();
    std::string copied(random_.up_to(text_.size() - offset), '\0');
    data.copy_to(copied, offset);
    ASSERT_EQ(copied, text_.substr(offset, copied.size()));
  }

  chain in_random_parts(std::string text) {
    chain parts;
    while (!text.empty()) {
      const std::string part = take_front(text, random_.up_to(6));
      parts.append(one_in(2) ? chain::copy_of(part) : chain(in_any_memory(part)));
    }
    return parts;
  }

  void change(chain& data) {
    const std::string text = random_.text(24);
    const std::size_t count = any_count();
    switch (random_.up_to(9)) {
      case 0: return keep(data.slice(count / 2, count / 2), text_.substr(count / 2, count / 2));
      case 1: return keep(data.share(), text_);
      case 2: return reserve(data);
      case 3: data = data.flatten(); return;
      case 4:
        one_in(2) ? data.append(data.share()) : data.prepend(data.share());
        text_ += text_;
        return data.skip(take_front(count).size());
      case 5:
      case 6:
        one_in(2) ? data.prepend(text) : data.prepend(in_random_parts(text));
        text_.insert(0, text);
        return;
      default: one_in(2) ? data.append(text) : data.append(in_random_parts(text)); text_ += text;
    }
  }

  seeded_random random_;
  std::endian order_ = std::endian::big;
  std::string text_;
  std::vector<std::pair<chain, std::string>> kept_;
};

template <class Data>
void compare_with_a_string() {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::optional<detail::embedded_loop> pooling;
    if (seed % 2 == 0) pooling.emplace();
    string_model(seed).run<Data>();
  }
}

TEST(random_operations, leave_a_buffer_equal_to_a_string) { compare_with_a_string<buffer>(); }
TEST(random_operations, leave_bytes_equal_to_a_string) { compare_with_a_string<bytes>(); }
TEST(random_operations, leave_a_chain_equal_to_a_string) { compare_with_a_string<chain>(); }

}  // namespace
}  // namespace sluice::test::model_test
