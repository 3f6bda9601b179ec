// The rpc example's codec against a model. Each user that is decoded is encoded again.

#include "harness.hpp"
#include "user_codec.hpp"

namespace sluice::fuzz::rpc_fuzz {
namespace {

/// The frames that are long enough to hold an age, and within the limit, with their length fields.
std::string valid_frames(const std::string& stream, std::size_t limit) {
  std::string valid;
  for (bytes rest = bytes::copy_of(stream); rest.size() >= 4;) {
    const std::size_t length = rest.peek<std::uint32_t>();
    if (rest.size() < 4 + length) break;
    const std::string frame = rest.read_string(4 + length);
    if (length >= 4 && length <= limit) valid += frame;
  }
  return valid;
}

const target rpc_target([](input& in) {
  const std::size_t limit = 4 + draw_limit(in);
  const auto whole = decode_stream(in, [&](pipeline& p) {
    p.add(length_field_codec({.max_length = limit})).add(user_codec()).add([](context& ctx, user person) {
      ctx.pass(std::to_string(person.age) + " " + person.name);
      ctx.write(std::move(person));
    });
  });
  check_equal({whole.sent}, {valid_frames(whole.stream, limit)});
});

}  // namespace
}  // namespace sluice::fuzz::rpc_fuzz
