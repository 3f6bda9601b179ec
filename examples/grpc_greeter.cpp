// Serves gRPC's `helloworld.Greeter`, with handlers of its own on the streams of HTTP/2.
//
//   message HelloRequest { string name = 1; }
//   message HelloReply { string message = 1; }
//
//   rpc SayHello (HelloRequest) returns (HelloReply);                          "Hello NAME"
//   rpc SayHelloStreamReply (HelloRequest) returns (stream HelloReply);        The same, 1000 times
//   rpc SayHelloStreamRequest (stream HelloRequest) returns (HelloReply);      "Hello to all COUNT"
//   rpc SayHelloBidiStream (stream HelloRequest) returns (stream HelloReply);  "Hello NAME" for each
//
// Any other method gets UNIMPLEMENTED, and so does a compressed message.

#include <sluice/codec/varint.hpp>
#include <sluice/http2.hpp>

#include "command_line.hpp"

namespace http = sluice::http;
using sluice::context;
using sluice::read_varint;

namespace {

struct hello_request {
  std::string name;
};

struct hello_reply {
  std::string message;
};

/// A frame is u8(is compressed), u32(length), and a message of Protocol Buffers.
struct hello_codec : sluice::message_decoder<sluice::bytes&&, hello_request>, sluice::encoder<hello_reply> {
  static constexpr std::uint8_t first_string = 1 << 3 | 2;  // A field's number, and its wire type.

  hello_request decode(sluice::bytes&& frame) override {
    if (frame.take(5).read<std::uint8_t>() != 0) throw sluice::error(std::errc::not_supported, "decompress");
    hello_request request;
    while (!frame.empty()) {
      const std::uint64_t key = read_varint(frame);
      if (key == first_string) {
        request.name = frame.take(read_varint(frame)).to_string();
      } else {
        skip_value(frame, key & 7);
      }
    }
    return request;
  }

  void encode(const hello_reply& reply, sluice::buffer& out) override {
    const std::size_t size = reply.message.size();
    out.write<std::uint8_t>(0).write<std::uint32_t>(
        static_cast<std::uint32_t>(1 + sluice::varint_size(size) + size));
    sluice::write_varint(out.write<std::uint8_t>(first_string), size).write(reply.message);
  }

  static void skip_value(sluice::bytes& input, std::uint64_t wire_type) {
    switch (wire_type) {
      case 0: return (void)read_varint(input);
      case 1: return input.skip(8);
      case 2: return input.skip(read_varint(input));
      case 5: return input.skip(4);
      default: throw sluice::error(sluice::errc::malformed, "read a field");
    }
  }
};

enum class status : std::uint8_t { ok = 0, resource_exhausted = 8, unimplemented = 12, internal = 13 };

/// Closing also stops a client that is still sending.
void finish(context& ctx, status outcome) {
  ctx.write(http::body_end{{{"grpc-status", std::to_string(std::to_underlying(outcome))}}});
  ctx.close();
}

/// A method gets its requests and then `on_input_closed`. A cancel or a deadline ends its channel.
struct method : sluice::reader<hello_request> {
  void on_error(context& ctx, const sluice::error& failure) override {
    if (!ctx.channel().is_open()) return ctx.pass_error(failure);
    if (failure == sluice::errc::too_long) return finish(ctx, status::resource_exhausted);
    finish(ctx, failure == std::errc::not_supported ? status::unimplemented : status::internal);
  }
};

/// Answers one request, as fast as the client takes the replies.
class repeater : public method {
 public:
  explicit repeater(int replies) : left_(replies) {}

  void on_read(context& ctx, hello_request request) override {
    if (reply_) return finish(ctx, status::unimplemented);
    reply_ = {"Hello " + request.name};
  }
  void on_input_closed(context& ctx) override {
    if (!reply_) return finish(ctx, status::unimplemented);
    work_ = ctx.begin_work();
    on_writability_changed(ctx);
  }
  void on_writability_changed(context& ctx) override {
    while (work_ && ctx.is_writable()) left_-- > 0 ? ctx.write(*reply_) : finish(ctx, status::ok);
  }

 private:
  int left_;
  std::optional<hello_reply> reply_;
  sluice::work_token work_;
};

struct counter : method {
  void on_read(context& /*ctx*/, hello_request /*request*/) override { ++count; }
  void on_input_closed(context& ctx) override {
    ctx.write(hello_reply{"Hello to all " + std::to_string(count)});
    finish(ctx, status::ok);
  }

  std::uint64_t count = 0;
};

/// A stream stops reading while it is unwritable, so this one keeps to backpressure by itself.
struct answerer : method {
  void on_read(context& ctx, hello_request request) override {
    ctx.write(hello_reply{"Hello " + request.name});
  }
  void on_input_closed(context& ctx) override { finish(ctx, status::ok); }
};

std::unique_ptr<method> method_at(std::string_view path) {
  if (path == "/helloworld.Greeter/SayHello") return std::make_unique<repeater>(1);
  if (path == "/helloworld.Greeter/SayHelloStreamReply") return std::make_unique<repeater>(1000);
  if (path == "/helloworld.Greeter/SayHelloStreamRequest") return std::make_unique<counter>();
  if (path == "/helloworld.Greeter/SayHelloBidiStream") return std::make_unique<answerer>();
  return nullptr;
}

/// The first handler of each stream, which adds the others.
struct dispatcher : sluice::reader<http::request_head, http::body_end> {
  void on_read(context& ctx, http::request_head head) override {
    const bool is_grpc = head.version == http::version::http_2 && head.method() == "POST" &&
                         head.headers.find("content-type").value_or("").starts_with("application/grpc");
    if (!is_grpc) {
      ctx.write(http::response::text("This server speaks only gRPC.\n", 415));
      return ctx.close();
    }
    ctx.write(http::response_head{.headers = {{"content-type", "application/grpc"}}, .has_body = true});
    std::unique_ptr<method> called = method_at(head.path());
    if (!called) return finish(ctx, status::unimplemented);
    ctx.pipeline().add(sluice::length_field_decoder({.offset = 1, .strip = 0}));
    ctx.pipeline().add(hello_codec()).add(std::move(called));
    if (!head.has_body) ctx.end_input();
  }

  /// The framer knows nothing of HTTP. Told that its input has ended, it reports a message that is cut short.
  void on_read(context& ctx, http::body_end /*end*/) override { ctx.end_input(); }
};

}  // namespace

int main(int argc, char** argv) {
  return example::serve(argc, argv, "Serves gRPC's helloworld.Greeter.",
                        sluice::http2::serve([](sluice::pipeline& p) { p.add(dispatcher()); }));
}
