// The decoder driver, under a decoder that does all that a user's may. A message's first byte says what:
//
//   0-9   That many bytes follow.
//   b     A barrier, after which the decoder is resumed.
//   r, x  A barrier, after which the decoder is replaced (r) or removed (x).
//   R, X  The same at once, with no barrier.
//   z     Two messages, of which the first consumes nothing.
//   e     An error that consumes its byte.
//   f, t  An error that consumes nothing (f), or an exception (t).
//
// Other bytes are skipped. What is left at the end goes a byte at a time: '!' is an error, and '.' stops.

#include "harness.hpp"

namespace sluice::fuzz::driver_fuzz {
namespace {

struct driver_options {
  std::size_t limit;
  bool decides_later;
  bool removes_on_failure;
};

constexpr std::string_view commands = "brxRX";
constexpr std::string_view barriers = "brx";

bool is_digit(char kind) { return kind >= '0' && kind <= '9'; }
std::size_t message_size(char kind) { return is_digit(kind) ? static_cast<std::size_t>(kind - '0') + 1 : 1; }

class scripted_decoder final : public decoder<std::string> {
 public:
  explicit scripted_decoder(std::size_t limit) : decoder(limit) {}

  decoded<std::string> decode(bytes& stream) override {
    check(!stream.empty() && stream.size() <= limit());
    const char kind = stream[0];
    if (is_digit(kind)) {
      if (stream.size() < message_size(kind)) return need_more;
      return std::to_string(++count_) + ": " + stream.read_string(message_size(kind));
    }
    if (kind == 'f') return error(std::errc::protocol_error, "lose", "f");
    if (kind == 't') throw error(std::errc::protocol_error, "lose", "t");
    if (kind == 'z' && !std::exchange(is_inside_z_, !is_inside_z_)) return std::string("before z");

    std::string message = stream.read_string(1);
    if (kind == 'e') return error(errc::malformed, "skip", message);
    if (barriers.contains(kind)) return barrier{std::move(message)};
    if (commands.contains(kind) || kind == 'z') return message;
    return need_more;
  }

  decoded<std::string> decode_last(bytes& leftover) override {
    if (leftover.empty() || leftover[0] == '.') return need_more;
    const std::string last = leftover.read_string(1);
    if (last == "!") return error(errc::malformed, "skip", last);
    return "last " + last;
  }

 private:
  int count_ = 0;  ///< Shows which decoder a message came from.
  bool is_inside_z_ = false;
};

class switcher final : public reader<std::string> {
 public:
  explicit switcher(const driver_options& options) : options_(options) {}

  void on_read(context& ctx, std::string message) override {
    const char command = message.size() == 1 ? message[0] : ' ';
    ctx.pass(std::move(message));
    if (!options_.decides_later || !barriers.contains(command)) return obey(ctx, command);
    ctx.schedule({}, [this, &ctx, command] { obey(ctx, command); });
  }

  void on_error(context& ctx, const error& failure) override {
    ctx.pass_error(failure);
    const bool is_fatal = failure == std::errc::protocol_error || failure == errc::too_long;
    if (is_fatal && options_.removes_on_failure) obey(ctx, 'X');
  }

 private:
  void obey(context& ctx, char command) const {
    if (command == 'b') ctx.pipeline().resume_input("decoder");
    if (command == 'r' || command == 'R') ctx.pipeline().replace("decoder", scripted_decoder(options_.limit));
    if (command == 'x' || command == 'X') ctx.pipeline().remove("decoder");
  }

  driver_options options_;
};

void model_the_end(std::string_view leftover, results& out) {
  for (; !leftover.empty() && leftover[0] != '.'; leftover.remove_prefix(1)) {
    out.push_back(leftover[0] == '!' ? "error: skip: !" : std::string("last ") + leftover[0]);
  }
  if (!leftover.empty()) out.push_back(truncated(leftover));
}

/// Returns the input that the decoder hands on when it is removed.
std::string_view model_the_decoder(std::string_view stream, const driver_options& options, results& out) {
  const auto fail = [&](const std::string& message) {
    out.push_back("error: " + message);
    return options.removes_on_failure ? stream : "";
  };
  for (int count = 0; !stream.empty();) {
    const char kind = stream[0];
    const std::size_t size = message_size(kind);
    if (size > options.limit && stream.size() >= options.limit) {
      return fail("decode: a message is over " + std::to_string(options.limit) + " bytes");
    }
    if (size > stream.size()) break;
    if (kind == 'f' || kind == 't') return fail(std::string("lose: ") + kind);

    const std::string message(stream.substr(0, size));
    stream.remove_prefix(size);
    if (is_digit(kind)) out.push_back(std::to_string(++count) + ": " + message);
    if (kind == 'e') out.emplace_back("error: skip: e");
    if (kind == 'z') out.insert(out.end(), {"before z", "z"});
    if (commands.contains(kind)) out.push_back(message);
    if (kind == 'r' || kind == 'R') count = 0;
    if (kind == 'x' || kind == 'X') return stream;
  }
  model_the_end(stream, out);
  return {};
}

const target driver_target([](input& in) {
  const driver_options options{
      .limit = 1 + draw_limit(in), .decides_later = in.ConsumeBool(), .removes_on_failure = in.ConsumeBool()};
  const auto whole = decode_stream(in, [&](pipeline& p) {
    p.add("decoder", scripted_decoder(options.limit)).add(switcher(options)).add(fixed_length_decoder(1));
  });

  results expected;
  for (const char byte : model_the_decoder(whole.stream, options, expected)) expected.emplace_back(1, byte);
  check_equal(whole.results, expected);
});

}  // namespace
}  // namespace sluice::fuzz::driver_fuzz
