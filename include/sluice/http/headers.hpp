#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/buffer/bytes.hpp>

namespace sluice::http {

namespace detail {
struct message_access;
}

/// One field of a message, as views of its `headers`.
struct field {
  std::string_view name;
  std::string_view value;

  bool operator==(const field&) const = default;
};

/// A message's fields, in their order and letter case. Names are looked up without regard to case.
///
/// Those that were received share the memory that they came in, and copies share it too, so they are safe to
/// keep. The views that they give last until they are changed or dropped.
class headers {
 public:
  /// Gives each `field` in order.
  class iterator {
   public:
    using value_type = field;
    using difference_type = std::ptrdiff_t;

    iterator() noexcept = default;
    explicit iterator(std::string_view lines) noexcept : rest_(lines) { ++*this; }

    field operator*() const noexcept { return current_; }
    iterator& operator++() noexcept {
      rest_.empty() ? (void)(current_ = {}) : take_line();
      return *this;
    }
    iterator operator++(int) noexcept { return std::exchange(*this, ++iterator(*this)); }
    bool operator==(const iterator& other) const noexcept {
      return current_.name.data() == other.current_.name.data();
    }

   private:
    void take_line() noexcept;

    std::string_view rest_;
    field current_;
  };

  headers() noexcept = default;
  headers(std::initializer_list<field> fields);
  headers(const headers& other) noexcept : text_(other.text_.share()), notable_(other.notable_) {}
  headers(headers&& other) noexcept
      : text_(std::move(other.text_)), notable_(std::exchange(other.notable_, 0)) {}
  headers& operator=(headers other) noexcept {
    text_ = std::move(other.text_);
    notable_ = other.notable_;
    return *this;
  }
  ~headers() = default;

  /// The first value of that name.
  std::optional<std::string_view> find(std::string_view name) const noexcept;
  std::vector<std::string_view> find_all(std::string_view name) const;
  bool contains(std::string_view name) const noexcept { return find(name).has_value(); }

  /// All values of that name, with commas between them.
  std::optional<std::string> joined(std::string_view name) const;

  /// Whether a list of that name has that item, in any letter case, as `Connection` may have "close".
  bool has_item(std::string_view name, std::string_view item) const noexcept;

  /// Adds at the end, without the blanks around the value. Throws `std::errc::invalid_argument` for a name or
  /// a value that would break the message, such as one with a line break.
  headers& add(std::string_view name, std::string_view value);

  /// As `add`, in place of all others of that name.
  headers& set(std::string_view name, std::string_view value);

  /// Removes all of that name.
  headers& remove(std::string_view name);

  iterator begin() const noexcept { return iterator(text_.view()); }
  static iterator end() noexcept { return {}; }
  bool empty() const noexcept { return text_.empty(); }

  /// As HTTP/1.1 has them, each line with its CRLF.
  std::string_view text() const noexcept { return text_.view(); }

  /// Lets go of the rest of the read that they came in. Call it before you keep them for long.
  void shrink_to_fit() { text_.shrink_to_fit(); }

 private:
  friend struct detail::message_access;

  headers(bytes text, std::uint8_t notable) noexcept : text_(std::move(text)), notable_(notable) {}

  bytes text_;
  std::uint8_t notable_ = 0;  // Which of the fields that a codec must look at are here.
};

/// For a proxy: removes `Connection`, the fields that it names, and the others that concern one hop only.
void remove_hop_by_hop(headers& fields);

}  // namespace sluice::http
