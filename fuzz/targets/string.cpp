// The string decoder with no framer before it: it loses nothing, and cuts no UTF-8 character in two.

#include "harness.hpp"

namespace sluice::fuzz::string_fuzz {
namespace {

/// The length that a character's first byte announces.
std::size_t announced_size(char first) {
  const auto byte = static_cast<unsigned char>(first);
  if (byte < 0xc0 || byte >= 0xf8) return 1;
  if (byte < 0xe0) return 2;
  return byte < 0xf0 ? 3 : 4;
}

/// A character that lacks some of its bytes counts as one all the same.
results characters_of(std::string_view text) {
  results characters;
  for (const char byte : text) {
    const bool continues = (byte & 0xc0) == 0x80 && !characters.empty() &&
                           characters.back().size() < announced_size(characters.back().front());
    (continues ? characters.back() : characters.emplace_back()) += byte;
  }
  return characters;
}

const target string_target([](input& in) {
  const auto whole = decode_stream(in, [](pipeline& p) {
    p.add(string_decoder()).add([](context& ctx, std::string text) {
      check(!text.empty());
      for (std::string& character : characters_of(text)) ctx.pass(std::move(character));
      ctx.write(std::move(text));  // This lends its memory to the next one.
    });
  });

  results characters = characters_of(whole.stream);
  std::string delivered = whole.stream;
  if (!characters.empty() && characters.back().size() < announced_size(characters.back().front())) {
    delivered.resize(delivered.size() - characters.back().size());
    characters.back() =
        "error: read a string: the input ended inside a UTF-8 character [" + characters.back() + "]";
  }
  check_equal(whole.results, characters);
  check_equal({whole.sent}, {delivered});
});

}  // namespace
}  // namespace sluice::fuzz::string_fuzz
