#pragma once

// One message to bytes and back, with no framing and no channel.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/buffer/buffer.hpp>
#include <sluice/protobuf/detail/generated_calls.hpp>
#include <sluice/protobuf/options.hpp>

namespace sluice::protobuf {

/// A class that protoc has generated, for the full or the lite runtime.
template <class T>
concept generated = std::default_initializable<T> && requires(const T& any, std::uint8_t* out) {
  { any.ByteSizeLong() } -> std::convertible_to<std::size_t>;
  { any.IsInitialized() } -> std::convertible_to<bool>;
  any.SerializeWithCachedSizesToArray(out);
};

/// The error is `errc::malformed`, also for a missing required field, or `errc::too_long`.
template <generated Message>
[[nodiscard]] result<Message> parse(std::string_view data, const options& settings = {}) {
  result<Message> parsed;
  if (const auto failure = detail::parse_into(*parsed, data, settings)) parsed = std::unexpected(*failure);
  return parsed;
}

/// Throws if a required field is missing, or the message is longer than `longest_message`.
template <generated Message>
bytes serialize(const Message& message) {
  const std::size_t size = detail::measure(message);
  buffer out(size);
  detail::write_measured(message, out.prepare(size).data());
  out.commit(size);
  return out;
}

}  // namespace sluice::protobuf
