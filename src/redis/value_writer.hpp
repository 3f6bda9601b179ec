#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "redis/syntax.hpp"

namespace sluice::redis::detail {

/// Encodes a value on the stack, so that a usual one reaches the queue as one small write and allocates
/// nothing. Long text goes by reference. `Sink` has `write` for a view and for `bytes`, as a context does.
template <class Sink>
class value_writer {
 public:
  static void write(Sink& sink, const value& any, version spoken) {
    value_writer out(sink, spoken);
    out.put(any);
    out.flush();
  }

 private:
  static constexpr std::size_t longest_copied = 512;

  value_writer(Sink& sink, version spoken) noexcept : sink_(&sink), version_(spoken) {}

  bool is_resp3() const noexcept { return version_ == version::resp3; }

  void put(const value& any) {
    if (is_resp3() && !any.attributes().empty()) put_aggregate('|', any.attributes());
    switch (any.kind()) {
      case value_kind::bulk_string: return put_bulk('$', any);
      case value_kind::simple_string: return put_line('+', any);
      case value_kind::simple_error: return put_line('-', any);
      case value_kind::integer: return put_number(':', any.integer());
      case value_kind::null: return put_short(is_resp3() ? "_\r\n" : "$-1\r\n");
      case value_kind::null_array: return put_short(is_resp3() ? "_\r\n" : "*-1\r\n");
      default: break;
    }
    if (any.is_aggregate()) return put_aggregate(type_of(any.kind(), version_), any.elements());
    is_resp3() ? put_newer(any) : put(in_resp2(any));
  }

  [[gnu::noinline]] void put_newer(const value& any) {
    switch (any.kind()) {
      case value_kind::boolean: return put_short(any.boolean() ? "#t\r\n" : "#f\r\n");
      case value_kind::real: return put_line(',', text_of_real(any.real()));
      case value_kind::big_number: return put_line('(', any);
      case value_kind::bulk_error: return put_bulk('!', any);
      default:
        put_number('=', static_cast<std::int64_t>(format_size + 1 + any.text().size()));
        put_short(any.format());
        put_line(':', any);
    }
  }

  /// What stands for a scalar that only RESP3 has.
  [[gnu::noinline]] static value in_resp2(const value& any) {
    switch (any.kind()) {
      case value_kind::boolean: return any.integer();
      case value_kind::real: return text_of_real(any.real());
      case value_kind::bulk_error: return value::error(any.text());
      default: return any.share_text();
    }
  }

  void put_aggregate(char type, std::span<const value> elements) {
    put_number(type, static_cast<std::int64_t>(declared_count(type, elements.size())));
    for (const value& each : elements) put(each);
  }

  void put_bulk(char type, const value& any) {
    put_number(type, static_cast<std::int64_t>(any.text().size()));
    put_text(any);
  }

  void put_line(char type, const value& any) {
    put_short({&type, 1});
    put_text(any);
  }

  /// And the line's end.
  void put_text(const value& any) {
    if (const std::string_view text = any.text(); text.size() <= longest_copied) {
      put_short(text);
    } else {
      flush();
      sink_->write(any.share_text());
    }
    put_short(line_end);
  }

  void put_number(char type, std::int64_t number) {
    make_room(longest_header);
    used_ = static_cast<std::size_t>(put_header(room_.data() + used_, type, number) - room_.data());
  }

  [[gnu::always_inline]] void put_short(std::string_view text) {
    make_room(text.size());
    copy_bytes(room_.data() + used_, text);
    used_ += text.size();
  }

  void make_room(std::size_t count) {
    if (room_.size() - used_ < count) [[unlikely]] {
      flush();
    }
  }

  void flush() { sink_->write(std::string_view(room_.data(), std::exchange(used_, 0))); }

  Sink* sink_;
  version version_;
  std::size_t used_ = 0;
  std::array<char, 2 * longest_copied> room_;
};

}  // namespace sluice::redis::detail
