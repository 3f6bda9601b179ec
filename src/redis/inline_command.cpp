#include "redis/inline_command.hpp"

#include "redis/syntax.hpp"

namespace sluice::redis::detail {
namespace {

/// The last two may stand between words, but do not end one.
constexpr std::string_view blanks = " \t\r\n\v\f";
constexpr std::string_view ends_of_plain_text = " \t\r\n\"'";

char take_character(std::string_view& rest) noexcept {
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

/// What a backslash in double quotes and the start of `rest` stand for.
char take_escape(std::string_view& rest) noexcept {
  if (std::uint8_t code = 0;
      rest.size() >= 3 && rest.front() == 'x' &&
      std::from_chars(rest.data() + 1, rest.data() + 3, code, 16).ptr == rest.data() + 3) {
    rest.remove_prefix(3);
    return static_cast<char>(code);
  }
  const char letter = take_character(rest);
  const std::size_t place = std::string_view("nrtba").find(letter);
  return place == std::string_view::npos ? letter : std::string_view("\n\r\t\b\a")[place];
}

/// `rest` starts with the opening quote. Returns whether the closing one comes, and ends the word.
bool take_quoted(std::string_view& rest, std::string& word) {
  const char quote = take_character(rest);
  while (!rest.empty()) {
    const char next = take_character(rest);
    if (next == quote) return rest.empty() || blanks.contains(rest.front());
    const bool is_escape = next == '\\' && !rest.empty() && (quote == '"' || rest.front() == '\'');
    word += is_escape ? take_escape(rest) : next;
  }
  return false;
}

}  // namespace

result<encoded_command> encode_inline(std::string_view line) {
  command_builder built;
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    if (line.empty()) return std::move(built).finish();
    const std::string_view plain = line.substr(0, line.find_first_of(ends_of_plain_text));
    line.remove_prefix(plain.size());
    if (!line.starts_with('"') && !line.starts_with('\'')) {
      built.add(plain);
    } else if (std::string word(plain); take_quoted(line, word)) {
      built.add(word);
    } else {
      return std::unexpected(protocol_error(errc::malformed, "unbalanced quotes in request"));
    }
  }
}

}  // namespace sluice::redis::detail
