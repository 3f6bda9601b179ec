#pragma once

// Internal: finds where a command or a reply ends, and checks it on the way. It builds nothing, so what a
// peer only declares costs no memory, and it goes on where it stopped, so the time is linear.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <sluice/redis/options.hpp>

namespace sluice::redis::detail {

class scanner {
 public:
  enum class grammar : std::uint8_t { commands, values };

  /// Throws if a limit is invalid.
  scanner(grammar expected, const decoder_options& limits);

  /// The size of the message at the front of `input`, which the caller must then consume, or 0 if it needs
  /// more. It consumes input itself only to skip a message that is too long.
  result<std::size_t> scan(bytes& input);

  bool is_between_messages() const noexcept {
    return at_.offset == 0 && at_.searched == 0 && !at_.is_skipping;
  }
  /// How much of the message has been scanned or announced.
  std::size_t known_size() const noexcept { return at_.is_skipping ? 0 : at_.offset + at_.body_left; }
  const decoder_options& limits() const noexcept { return limits_; }
  error too_many_elements() const;
  void reset() noexcept;

  /// More input than a scanner with these limits ever waits with.
  static std::size_t most_input(const decoder_options& limits) noexcept;

 private:
  enum class part : std::uint8_t { line, rest_of_long_line, format, body, nothing };

  struct aggregate {
    std::uint64_t count;  ///< Elements that have not begun, or in a streamed one those that have.
    char type;
    bool is_streamed;
  };

  struct progress {
    std::size_t offset = 0;
    std::size_t searched = 0;  ///< Bytes of the next line that hold no LF.
    std::uint64_t body_left = 0;
    std::uint64_t elements = 0;
    part next = part::line;
    bool is_in_streamed_string = false;
    bool follows_attribute = false;
    bool is_skipping = false;
  };

  // These return whether they have moved on. One that fails changes nothing.
  result<bool> step(std::string_view rest);
  bool step_over_usual(std::string_view rest);
  result<bool> step_over_line(std::string_view rest);
  result<bool> step_over_body(std::string_view rest);

  result<void> check_type(char type) const;
  bool take_line(char type, std::string_view text);
  bool take_string_header(char type, std::string_view text);
  bool take_aggregate_header(char type, std::string_view text);
  void open_aggregate(char type, std::uint64_t count);
  void begin_element() noexcept;
  void end_element() noexcept;
  std::optional<error> excess() const;
  void drop_scanned(bytes& input);

  decoder_options limits_;
  std::vector<aggregate> open_;
  progress at_;
  grammar grammar_;
};

}  // namespace sluice::redis::detail
