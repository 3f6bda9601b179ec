#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/buffer/chain.hpp>
#include <sluice/buffer/copy.hpp>

namespace sluice::redis {

/// Of the protocol, RESP. Write one to a `server_codec` to change what it speaks.
enum class [[gnu::visibility("default")]] version : std::uint8_t { resp2 = 2, resp3 = 3 };

/// The types of RESP3. Each comment says how a connection that speaks RESP2 gets it, if that differs.
enum class value_kind : std::uint8_t {
  null,        ///< The null bulk string.
  null_array,  ///< RESP2's other null. RESP3 has only one.
  integer,
  boolean,  ///< The integer 1 or 0.
  real,     ///< A bulk string.
  bulk_string,
  simple_string,
  verbatim_string,  ///< A bulk string, without the format.
  big_number,       ///< A bulk string.
  simple_error,
  bulk_error,  ///< A simple error.
  array,
  set,   ///< An array.
  map,   ///< An array of keys and values in turn.
  push,  ///< An array.
};

namespace detail {

template <class T>
concept whole_number = std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

/// The characters at the start of a verbatim string that name its format.
inline constexpr std::size_t format_size = 3;

}  // namespace detail

/// What a server sends. It is immutable, copies share its memory, and it may go to any thread.
///
/// Text and numbers convert to it, so `value::array({"a", 1, 0.5, true})` is an array of four.
class [[gnu::visibility("default")]] value {
 public:
  /// Null.
  value() noexcept = default;

  // NOLINTBEGIN(google-explicit-constructor): elements and replies are given as they are.

  /// A bulk string. Text is copied, and `bytes` are shared.
  template <std::convertible_to<std::string_view> Text>
  value(const Text& text) : value(value_kind::bulk_string, std::string_view(text)) {}
  value(bytes data);
  value(std::nullptr_t) = delete;

  /// An integer, or a big number if it is too large for one.
  template <detail::whole_number Integer>
  value(Integer number) : kind_(value_kind::integer), short_{.integer = static_cast<std::int64_t>(number)} {
    if (!std::in_range<std::int64_t>(number)) *this = big_number(std::to_string(number));
  }

  template <std::floating_point Real>
  value(Real number) noexcept : kind_(value_kind::real), short_{.real = static_cast<double>(number)} {}

  template <std::same_as<bool> Boolean>
  value(Boolean truth) noexcept : kind_(value_kind::boolean), short_{.integer = truth ? 1 : 0} {}

  // NOLINTEND(google-explicit-constructor)

  static value null() noexcept { return {}; }
  static value null_array() { return {value_kind::null_array, std::string_view()}; }
  static value ok() { return {value_kind::simple_string, std::string_view("OK")}; }

  /// In these two, each CR and LF becomes a space, so no text can break the stream. An error starts with its
  /// code, as in "ERR syntax error".
  static value simple(std::string_view text);
  static value error(std::string_view text);

  /// An error that keeps its line breaks. Few clients can read one.
  static value bulk_error(std::string_view text) { return {value_kind::bulk_error, text}; }

  // These throw for a format that is not three characters, for anything but digits behind an optional sign,
  // and for a key without a value.
  static value verbatim(std::string_view text, std::string_view format = "txt");
  static value big_number(std::string_view digits);
  static value map(std::vector<value> keys_and_values);

  static value array(std::vector<value> elements);
  static value set(std::vector<value> elements);
  static value push(std::vector<value> elements);

  /// The same value with these attributes, which RESP2 leaves out.
  [[nodiscard]] value with_attributes(std::vector<value> keys_and_values) const;

  value(const value& other) noexcept
      : kind_(other.kind_),
        short_size_(other.short_size_),
        short_(other.short_),
        long_text_(other.long_text_.share()),
        nested_(other.nested_) {}
  value(value&&) noexcept = default;
  value& operator=(value other) noexcept;
  ~value() = default;

  value_kind kind() const noexcept { return kind_; }
  bool is_null() const noexcept { return kind_ <= value_kind::null_array; }
  bool is_error() const noexcept {
    return kind_ == value_kind::simple_error || kind_ == value_kind::bulk_error;
  }
  bool is_text() const noexcept {
    return kind_ >= value_kind::bulk_string && kind_ <= value_kind::bulk_error;
  }
  bool is_aggregate() const noexcept { return kind_ >= value_kind::array; }

  // Each of these throws `errc::malformed` for a value that has no such reading. They also take what RESP2
  // makes of their type, so one client serves both versions. Views last while this object is unchanged.

  /// Of any string, error or big number.
  std::string_view text() const& {
    if (!is_text()) refuse_reading("text");
    return kind_ == value_kind::verbatim_string ? stored_text().substr(detail::format_size) : stored_text();
  }
  bytes share_text() const;

  /// Of a verbatim string.
  std::string_view format() const&;

  /// These two also read text that is such a number.
  std::int64_t integer() const;
  double real() const;

  bool boolean() const;

  /// Of an aggregate. A map's are its keys and values in turn.
  std::span<const value> elements() const&;

  /// Throws `errc::out_of_bounds` if there is no such element.
  const value& at(std::size_t index) const&;

  /// The value of a map's key, or null. It searches from the start.
  const value* find(std::string_view key) const&;

  /// Keys and values in turn.
  std::span<const value> attributes() const& noexcept;

  // A temporary gives copies and no views, so `auto name = (co_await server.call(...)).text();` is safe.

  std::string text() const&& { return std::string(text()); }
  std::string format() const&& { return std::string(format()); }
  std::vector<value> elements() const&& { return {elements().begin(), elements().end()}; }
  value at(std::size_t index) const&& { return at(index); }
  std::optional<value> find(std::string_view key) const&&;
  std::vector<value> attributes() const&& { return {attributes().begin(), attributes().end()}; }

  /// One line for people, such as `["text", +OK, 7, null]`.
  std::string to_string() const;

  /// The memory that it holds, which counts towards the water marks while it is on its way.
  std::size_t size_hint() const noexcept;

  /// Elements are compared in their order, and NaN equals itself.
  bool operator==(const value& other) const;

 private:
  struct nested;

  /// What needs no memory of its own.
  union short_content {
    std::int64_t integer = 0;
    double real;
    std::array<char, 24> text;
  };

  value(value_kind kind, std::string_view text) : kind_(kind), short_{.text = {}} {
    if (text.size() > short_.text.size()) {
      long_text_ = bytes::copy_of(text);
    } else {
      short_size_ = static_cast<std::uint8_t>(text.size());
      copy_bytes(short_.text.data(), text);
    }
  }
  value(value_kind kind, std::vector<value> elements);

  std::string_view stored_text() const noexcept {
    return long_text_.empty() ? std::string_view(short_.text.data(), short_size_) : long_text_.view();
  }
  [[noreturn]] void refuse_reading(std::string_view as) const;

  value_kind kind_ = value_kind::null;
  std::uint8_t short_size_ = 0;
  short_content short_ = {};
  bytes long_text_;
  std::shared_ptr<const nested> nested_;
};

/// The bytes that a connection with that version gets.
chain serialize(const value& any, version spoken);

/// Reads an integer as Redis does: no space, no plus and no leading zero, within 64 bits.
std::optional<std::int64_t> to_integer(std::string_view text) noexcept;

}  // namespace sluice::redis
