#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string_view>
#include <utility>

#include <sluice/codec/varint.hpp>
#include <sluice/protobuf/frame_codec.hpp>
#include <sluice/protobuf/message.hpp>

namespace sluice::protobuf {

namespace detail {

/// A small message goes by way of the stack, from where it is copied straight into the channel's queue.
template <bool WithPrefix, generated Message>
void write_message(context& ctx, const Message& message) {
  const std::size_t size = measure(message);
  const auto fill = [&](char* out) {
    char* const body = WithPrefix ? put_varint(out, size) : out;
    write_measured(message, body);
    return static_cast<std::size_t>(body - out) + size;
  };
  if (std::array<char, 512> small; longest_prefix + size <= small.size()) {
    return ctx.write(std::string_view(small.data(), fill(small.data())));
  }
  buffer large(longest_prefix + size);
  large.commit(fill(large.prepare(0).data()));
  ctx.write(std::move(large));
}

}  // namespace detail

/// Reads a stream as `Inbound` messages and writes `Outbound` ones, each behind its length as a varint.
///
/// A message that is too long, does not parse or lacks a required field is an error, and is skipped. Bytes
/// that are written count as a message that is serialized already, and get their length too.
template <generated Inbound, generated Outbound = Inbound>
class codec final : public decoder<Inbound>, public writer<Outbound&&, chain&&> {
 public:
  explicit codec(const options& limits = {})
      : decoder<Inbound>(std::numeric_limits<std::size_t>::max()), limits_(limits), frames_(limits) {}

  decoded<Inbound> decode(bytes& input) override {
    decoded<Inbound> step = need_more;
    if (const auto frame = frames_.place(input.view())) {
      const std::string_view body = input.view().substr(frame->offset, frame->size);
      step.failure = detail::parse_into(step.message.emplace(), body, limits_);
      if (step.failure) step.message.reset();
      input.skip(frame->end);
    } else {
      step.failure = frames_.refuse(input);
    }
    return step;
  }

  void on_write(context& ctx, Outbound&& message) override { detail::write_message<true>(ctx, message); }
  void on_write(context& ctx, chain&& body) override { detail::write_frame(ctx, std::move(body)); }
  char* frame_in_place(std::string_view body, char* out) const noexcept {
    return detail::frame_in_place(body, out);
  }

 private:
  void forget_input() noexcept override { frames_.reset(); }

  options limits_;
  detail::frame_finder frames_;
};

// These two go behind any framer, such as `frame_codec` or `length_field_codec`.

/// Reads each frame as a message. After an error, the next frame is read as usual.
template <generated Message>
class parser final : public reader<bytes&&> {
 public:
  explicit parser(const options& limits = {}) noexcept : limits_(limits) {}

  void on_read(context& ctx, bytes&& frame) override {
    result<Message> parsed = parse<Message>(frame.view(), limits_);
    parsed ? ctx.pass(std::move(*parsed)) : ctx.pass_error(parsed.error());
  }

 private:
  options limits_;
};

/// Writes each message as one frame. Add one for each type.
template <generated Message>
class serializer final : public writer<Message&&> {
 public:
  void on_write(context& ctx, Message&& message) override { detail::write_message<false>(ctx, message); }
};

}  // namespace sluice::protobuf
