#pragma once

// The two wire formats, after proxy-protocol.txt of HAProxy.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <sluice/buffer/buffer.hpp>
#include <sluice/proxy_protocol/header.hpp>

namespace sluice::proxy_protocol::detail {

inline constexpr std::string_view reading = "read a PROXY header";

inline error malformed(std::string_view cause) { return {errc::malformed, reading, cause}; }
inline error unwritable(std::string_view cause) {
  return {std::errc::invalid_argument, "write a PROXY header", cause};
}

// Each `measure` gives the size of the header that the input starts with, or 0 until that is known. Each
// `parse` gets just that header. They all throw.

namespace v1 {
inline constexpr std::string_view signature = "PROXY ";
std::size_t measure(std::string_view input);
header parse(std::string_view line);
bytes serialize(const header& sent);
}  // namespace v1

namespace v2 {
inline constexpr std::string_view signature("\r\n\r\n\0\r\nQUIT\n", 12);
std::size_t measure(const bytes& input);
header parse(const bytes& whole);
bytes serialize(const header& sent);
}  // namespace v2

/// Reads the TLVs that are the end of `whole`.
void read_fields(bytes fields, const bytes& whole, header& into);

/// The checksum comes last, with a value of 0.
void write_fields(const header& sent, buffer& out);

/// Of a header whose own four bytes for it are at `offset`.
std::uint32_t checksum_of(std::string_view whole, std::size_t offset) noexcept;

inline bool are_both(const header& sent, address::family kind) noexcept {
  return sent.source.kind() == kind && sent.destination.kind() == kind;
}

}  // namespace sluice::proxy_protocol::detail
