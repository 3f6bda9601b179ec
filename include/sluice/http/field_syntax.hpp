#pragma once

// The characters of HTTP's fields (RFC 9110, sections 5.5 and 5.6). None of this depends on the locale.

#include <array>
#include <cstddef>
#include <string_view>

#include <sluice/base/text.hpp>  // IWYU pragma: export

namespace sluice::http {

/// A set of bytes, with one load for each test.
class character_set {
 public:
  constexpr explicit character_set(std::string_view members = {}) noexcept {
    for (const char member : members) members_[static_cast<unsigned char>(member)] = true;
  }

  static constexpr character_set range(unsigned char first, unsigned char last) noexcept {
    character_set made;
    for (std::size_t member = first; member <= last; ++member) made.members_[member] = true;
    return made;
  }

  friend constexpr character_set operator|(character_set left, const character_set& right) noexcept {
    for (std::size_t i = 0; i < left.members_.size(); ++i) left.members_[i] |= right.members_[i];
    return left;
  }

  friend constexpr character_set operator-(character_set all, std::string_view unwanted) noexcept {
    for (const char member : unwanted) all.members_[static_cast<unsigned char>(member)] = false;
    return all;
  }

  constexpr bool contains(char byte) const noexcept { return members_[static_cast<unsigned char>(byte)]; }
  constexpr bool contains_all(std::string_view text) const noexcept { return span(text) == text.size(); }

  /// How many members `text` starts with.
  constexpr std::size_t span(std::string_view text) const noexcept {
    std::size_t count = 0;
    while (count < text.size() && contains(text[count])) ++count;
    return count;
  }

 private:
  std::array<bool, 256> members_{};
};

inline constexpr character_set digit_characters = character_set::range('0', '9');
inline constexpr character_set letter_characters =
    character_set::range('a', 'z') | character_set::range('A', 'Z');
inline constexpr character_set token_characters =
    letter_characters | digit_characters | character_set("!#$%&'*+-.^_`|~");

/// All but the control characters, of which only the tab is allowed.
inline constexpr character_set field_value_characters =
    (character_set::range(0x20, 0xff) - "\x7f") | character_set("\t");

/// Methods, field names, codings and the names of parameters are tokens.
bool is_token(std::string_view text) noexcept;

/// Whether it can be a field's value. It can be empty.
bool is_field_value(std::string_view text) noexcept;

/// Whether it is a space or a tab.
constexpr bool is_blank(char byte) noexcept { return byte == ' ' || byte == '\t'; }

/// Without the spaces and tabs at both ends.
constexpr std::string_view trim_blanks(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace sluice::http
