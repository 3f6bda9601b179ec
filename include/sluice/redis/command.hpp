#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/base/text.hpp>
#include <sluice/redis/detail/command_builder.hpp>

namespace sluice::redis {

class command_decoder;

/// What a client sends: a name and its arguments, which are all strings of any bytes.
///
/// They are views of the bytes that were received, and last as long as the command or a copy of it does. A
/// command may go to any thread. It keeps the whole block of its read alive, so keep its words as strings.
class [[gnu::visibility("default")]] command {
 public:
  /// Has no words, and cannot be written.
  command() noexcept = default;

  /// Each word is text, `bytes`, a number, or a range of those: `{"SET", key, 7}`, or `{"MGET", keys}`. They
  /// are copied.
  template <detail::words... Words>
    requires(sizeof...(Words) > 0)
  command(const Words&... all)  // NOLINT(google-explicit-constructor): a call takes it in braces.
      : command(detail::command_builder::build(all...)) {}

  command(const command& other)
      : wire_(other.wire_.share()), size_(other.size_), few_(other.few_), many_(other.many_) {}
  command(command&& other) noexcept
      : wire_(std::move(other.wire_)),
        size_(std::exchange(other.size_, 0)),
        few_(other.few_),
        many_(std::move(other.many_)) {}
  command& operator=(command other) noexcept;
  ~command() = default;

  /// The name, and then the arguments.
  std::span<const std::string_view> words() const noexcept {
    return {size_ <= few_.size() ? few_.data() : many_.data(), size_};
  }
  std::size_t size() const noexcept { return size_; }

  /// The word at that place, where 0 is the name. Throws `errc::out_of_bounds` if there is none.
  std::string_view operator[](std::size_t index) const {
    if (index >= size_) throw_no_word(index);
    return words()[index];
  }

  /// The same word, without a copy.
  bytes share(std::size_t index) const;

  std::string_view name() const { return (*this)[0]; }
  std::span<const std::string_view> arguments() const noexcept { return words().subspan(size_ == 0 ? 0 : 1); }

  /// Whether it has this name, in any case.
  bool is(std::string_view wanted) const noexcept;

  /// As an array of bulk strings, however it came.
  const bytes& encoded() const noexcept { return wire_; }
  std::size_t size_hint() const noexcept { return wire_.size() + (many_.size() * sizeof(std::string_view)); }

  /// One line for people, such as `"GET" "key"`.
  std::string to_string() const;

  bool operator==(const command& other) const noexcept { return wire_ == other.wire_; }

 private:
  friend class command_decoder;

  explicit command(detail::encoded_command checked);

  [[noreturn]] void throw_no_word(std::size_t index) const;

  /// Becomes the command at the front of `input`, if that is whole, in order, and has at most so many words
  /// and bytes.
  bool take_from(bytes& input, std::size_t most_words, std::size_t most_bytes);

  static constexpr std::size_t usual_words = 8;

  bytes wire_;
  std::size_t size_ = 0;
  std::array<std::string_view, usual_words> few_;
  std::vector<std::string_view> many_;
};

inline bool command::is(std::string_view wanted) const noexcept {
  return size_ != 0 && equal_ignoring_case(words().front(), wanted);
}

}  // namespace sluice::redis
