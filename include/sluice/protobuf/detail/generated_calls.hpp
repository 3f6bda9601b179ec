#pragma once

// Internal: what is asked of a generated class, and its failures as ours.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/protobuf/options.hpp>

namespace sluice::protobuf::detail {

// `verb` is "read" or "write".
error too_long(std::string_view verb, std::string_view type, std::size_t limit);
error incomplete(std::string_view verb, std::string_view type, std::string_view missing);
error unparsable(std::string_view type, std::size_t max_depth);

/// Names protobuf's `CodedInputStream`, which the generated header has defined.
template <class Base, class Stream>
Stream stream_of(bool (Base::*)(Stream*));

template <class Message>
bool parse_partially(Message& into, std::string_view data, std::size_t max_depth) {
  constexpr std::size_t depth_of_protobuf = 100;
  const auto size = static_cast<int>(data.size());
  // Each level takes two bytes, so a small message needs no stream to limit it, which would double its cost.
  if (data.size() / 2 <= std::min(max_depth, depth_of_protobuf))
    return into.ParsePartialFromArray(data.data(), size);
  using coded_stream = decltype(stream_of(&Message::MergePartialFromCodedStream));
  coded_stream input(reinterpret_cast<const std::uint8_t*>(data.data()), size);
  input.SetRecursionLimit(static_cast<int>(std::min(max_depth, data.size())));
  return into.MergePartialFromCodedStream(&input) && input.ConsumedEntireMessage();
}

/// `into` is empty. Parsing it as partial tells the two failures apart, and keeps protobuf from logging one.
template <class Message>
std::optional<error> parse_into(Message& into, std::string_view data, const options& limits) {
  if (const std::size_t limit = std::min(limits.max_length, longest_message); data.size() > limit) {
    return too_long("read", into.GetTypeName(), limit);
  }
  if (!parse_partially(into, data, limits.max_depth)) return unparsable(into.GetTypeName(), limits.max_depth);
  if (!into.IsInitialized()) return incomplete("read", into.GetTypeName(), into.InitializationErrorString());
  return std::nullopt;
}

/// Throws if the message cannot be written.
template <class Message>
std::size_t measure(const Message& message) {
  if (!message.IsInitialized()) {
    throw incomplete("write", message.GetTypeName(), message.InitializationErrorString());
  }
  const std::size_t size = message.ByteSizeLong();
  if (size > longest_message) throw too_long("write", message.GetTypeName(), longest_message);
  return size;
}

/// `out` has room for what `measure` has just returned.
template <class Message>
void write_measured(const Message& message, char* out) {
  (void)message.SerializeWithCachedSizesToArray(reinterpret_cast<std::uint8_t*>(out));
}

}  // namespace sluice::protobuf::detail
