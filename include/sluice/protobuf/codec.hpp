#pragma once

#include <cstddef>
#include <limits>
#include <string_view>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/protobuf/detail/framing.hpp>
#include <sluice/protobuf/message.hpp>

namespace sluice::protobuf {

/// Reads a stream as `Inbound` messages and writes `Outbound` ones, each behind its length as a varint.
///
/// A message that is too long, does not parse or lacks a required field is an error, and is skipped. Bytes
/// that are written count as a message that is serialized already, and get their length too.
template <generated Inbound, generated Outbound = Inbound>
class codec final : public decoder<Inbound>, public writer<Outbound&&, chain&&> {
 public:
  explicit codec(const options& settings = {})
      : decoder<Inbound>(std::numeric_limits<std::size_t>::max()), limits_(settings), frames_(settings) {}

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
  std::size_t awaited_size(std::string_view input) const final {
    return detail::frame_finder::size_of(input);
  }
  void forget_input() noexcept override { frames_.reset(); }

  options limits_;
  detail::frame_finder frames_;
};

// These two go behind any framer, such as `frame_codec` or `length_field_codec`.

/// Reads each frame as a message. After an error, the next frame is read as usual.
template <generated Message>
class parser final : public reader<bytes&&> {
 public:
  explicit parser(const options& settings = {}) noexcept : limits_(settings) {}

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
