#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

#include <sluice/channel/context.hpp>

#include "http/messages/message_access.hpp"

namespace sluice::http::detail {

/// Puts a head together, in one piece with a small body.
class head_writer {
 public:
  /// `most` covers the fields, and the method and target of a request.
  head_writer(std::size_t most, const bytes& body) {  // NOLINT(*-member-init): `near_` is only room.
    most += own_lines + (is_worth_copying(body) ? body.size() : 0);
    if (most > near_.size()) [[unlikely]] {
      first_ = next_ = far_.prepare(most).data();
    }
  }
  head_writer(const head_writer&) = delete;
  head_writer& operator=(const head_writer&) = delete;
  ~head_writer() = default;

  [[gnu::always_inline]] void add(std::string_view text) noexcept {
    copy_bytes(std::exchange(next_, next_ + text.size()), text);
  }

  void add_status_line(int status);
  void add_date();

  void add_length(std::uint64_t length) noexcept {
    constexpr std::size_t most_digits = 20;
    add("Content-Length: ");
    next_ = std::to_chars(next_, next_ + most_digits, length).ptr;
    add("\r\n");
  }

  /// Ends the head and writes it, with the body that it was made for or with none.
  void send(context& ctx, bytes&& body) {
    add("\r\n");
    const bool copies = is_worth_copying(body);
    if (copies) add(body.view());
    const std::string_view text(first_, next_);
    if (copies) [[likely]] {
      return ctx.write(text);
    }
    ctx.write(std::move(chain::copy_of(text).append(std::move(body))));
  }

 private:
  /// For the longest status line, `Date`, the framing, `Connection` and the empty line.
  static constexpr std::size_t own_lines = 160;

  static bool is_worth_copying(const bytes& body) noexcept { return body.size() < 2048; }

  std::array<char, 4096> near_;
  buffer far_;
  char* first_ = near_.data();
  char* next_ = first_;
};

}  // namespace sluice::http::detail
