// Random operations, each also applied to a `std::string`. Slices are kept to the end, to show that nothing
// written later has changed them.

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include <sluice/buffer/chain.hpp>

#include "support/seeded_random.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::test {
namespace {

struct kept_slice {
  chain actual;
  std::string expected;
};
using kept_slices = std::vector<kept_slice>;

std::string take_front(std::string& model, std::size_t count) {
  std::string front = model.substr(0, count);
  model.erase(0, count);
  return front;
}

void change(buffer& data, std::string& model, kept_slices& kept, seeded_random& random) {
  const std::string text = random.text(200);
  const std::size_t count = random.up_to(model.size());
  switch (random.up_to(7)) {
    case 0: data.skip(take_front(model, count).size()); break;
    case 1: kept.push_back({data.take(count), take_front(model, count)}); break;
    case 2: data.reserve(random.up_to(2000)); break;
    case 3: data = buffer(bytes(std::move(data))); break;
    case 4:
      data.clear();
      model.clear();
      break;
    case 5:
      if (count < model.size()) data.set<char>(count, model[count] = '!');
      break;
    default: data.write(text); model += text;
  }
}

chain in_random_parts(std::string text, seeded_random& random) {
  chain parts;
  while (!text.empty()) {
    std::string part = take_front(text, random.up_to(6));
    parts.append(random.up_to(1) == 0 ? chain::copy_of(part) : chain(bytes::wrap(std::move(part))));
  }
  return parts;
}

void change(chain& data, std::string& model, kept_slices& kept, seeded_random& random) {
  const std::string text = random.text(24);
  const std::size_t count = random.up_to(model.size());
  switch (random.up_to(9)) {
    case 0: data.skip(take_front(model, count).size()); break;
    case 1: kept.push_back({data.take(count), take_front(model, count)}); break;
    case 2: kept.push_back({data.slice(count / 2, count / 2), model.substr(count / 2, count / 2)}); break;
    case 3: data.reserve(random.up_to(300)); break;
    case 4: data = data.flatten(); break;
    case 5: {
      bytes part = data.take_part();
      const std::size_t size = part.size();
      kept.push_back({std::move(part), take_front(model, size)});
      break;
    }
    case 6:
    case 7:
      random.up_to(1) == 0 ? data.prepend(text) : data.prepend(in_random_parts(text, random));
      model.insert(0, text);
      break;
    default:
      random.up_to(1) == 0 ? data.append(text) : data.append(in_random_parts(text, random));
      model += text;
  }
}

template <class Data>
void compare_with_a_string(std::uint64_t seed) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::optional<detail::embedded_loop> pooling;
  if (seed % 2 == 0) pooling.emplace();
  seeded_random random(seed);
  Data data;
  std::string model;
  kept_slices kept;
  for (int step = 0; step < 500; ++step) {
    change(data, model, kept, random);
    ASSERT_EQ(data.to_string(), model) << "step " << step;
    ASSERT_EQ(data.empty(), model.empty()) << "step " << step;
    const std::string sought = random.text(5);
    const std::size_t from = random.up_to(model.size() + 1);
    ASSERT_EQ(data.find(sought, from), model.find(sought, from)) << "step " << step;
  }
  for (const kept_slice& slice : kept) ASSERT_EQ(slice.actual.to_string(), slice.expected);
}

TEST(random_operations, leave_a_buffer_equal_to_a_string) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) compare_with_a_string<buffer>(seed);
}

TEST(random_operations, leave_a_chain_equal_to_a_string) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) compare_with_a_string<chain>(seed);
}

}  // namespace
}  // namespace sluice::test
