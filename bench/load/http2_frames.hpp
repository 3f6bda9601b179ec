#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The frames of RFC 9113.
namespace bench::http2 {

constexpr std::string_view client_preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

enum class frame_type : std::uint8_t {
  data = 0,
  headers = 1,
  reset = 3,
  settings = 4,
  push_promise = 5,
  ping = 6,
  go_away = 7,
  window_update = 8,
  continuation = 9,
};

namespace flag {
constexpr std::uint8_t acknowledgement = 0x01;
constexpr std::uint8_t end_stream = 0x01;
constexpr std::uint8_t end_headers = 0x04;
constexpr std::uint8_t padded = 0x08;
constexpr std::uint8_t priority = 0x20;
}  // namespace flag

struct frame {
  frame_type type;
  std::uint8_t flags = 0;
  std::uint32_t stream = 0;
  std::string_view payload = {};

  bool has(std::uint8_t wanted) const noexcept { return (flags & wanted) != 0; }

  /// The payload of DATA or HEADERS, without padding and priority.
  std::string_view content() const;

  /// The 32 bits at `offset` in the payload.
  std::uint32_t number_at(std::size_t offset) const;

  void append_to(std::string& output) const;
};

/// Cuts bytes into frames. It copies only a frame that is split between reads.
class frame_reader {
 public:
  /// Takes bytes off the front of `received`, and returns a frame if they complete one. That stays valid
  /// until the next call.
  std::optional<frame> next(std::string_view& received);

 private:
  bool gather(std::string_view& received, std::size_t size);

  std::string partial_;
  std::string joined_;
};

/// Throws an error that says what the server did, unless `holds`.
void require(bool holds, const char* otherwise);

}  // namespace bench::http2
