// The decoder of replies against a recursive model of the grammar and the limits, and the encoder by round
// trips.

#include <sluice/redis.hpp>

#include "harness.hpp"

namespace sluice::fuzz::redis_values_fuzz {
namespace {

using redis::value;
using redis::version;

/// Measures one message. It gives up on what is invalid or cut short, and on the rarer spellings of numbers.
struct model {
  bool takes_value(std::size_t depth) {
    while (rest.starts_with('|')) {
      if (!takes_line() || !takes_elements(depth, 2)) return false;
    }
    if (!takes_line()) return false;
    const bool is_streamed = text == "?";
    switch (type) {
      case '+':
      case '-': return is_line_of(true);
      case ',':
      case '(': return is_line_of(is_number(text));
      case ':': return is_number(text.substr(text.starts_with('-') ? 1 : 0));
      case '#': return text == "t" || text == "f";
      case '_': return text.empty();
      case '$': return text == "-1" || (is_streamed ? takes_chunks() : takes_body());
      case '!': return takes_body();
      case '=': return is_number(text) && number() >= 4 && rest.size() >= 4 && rest[3] == ':' && takes_body();
      case '*': return text == "-1" ? goes_to(depth) : takes_elements(depth, 1);
      case '~':
      case '>': return takes_elements(depth, 1);
      default: return type == '%' && takes_elements(depth, 2);
    }
  }

  bool takes_line() {
    const std::size_t end = rest.find_first_of("\r\n");
    if (end == 0 || end == std::string_view::npos || rest.substr(end, 2) != "\r\n") return false;
    type = rest[0];
    text = rest.substr(1, end - 1);
    rest.remove_prefix(end + 2);
    return true;
  }

  bool takes_body() {
    if (!is_number(text) || rest.size() < number() || rest.substr(number(), 2) != "\r\n") return false;
    rest.remove_prefix(number() + 2);
    return true;
  }

  bool takes_chunks() {
    while (takes_line() && type == ';') {
      if (text == "0") return true;
      if (!takes_body()) break;
    }
    return false;
  }

  bool takes_elements(std::size_t depth, std::size_t for_each) {
    const bool is_streamed = text == "?" && type != '|' && type != '>';
    if (!goes_to(depth) || !(is_streamed || is_number(text))) return false;
    for (std::size_t left = is_streamed ? SIZE_MAX : number(); left != 0; --left) {
      if (is_streamed && rest.starts_with(".\r\n")) return takes_line();
      for (std::size_t i = 0; i < for_each; ++i, ++elements) {
        if (!takes_value(depth + 1)) return false;
      }
    }
    return true;
  }

  bool goes_to(std::size_t depth) const { return depth < limits.max_depth; }
  bool is_line_of(bool is_valid) {
    has_long_line |= text.size() > limits.max_line;
    return is_valid;
  }
  static bool is_number(std::string_view digits) {
    return !digits.empty() && digits.size() < 19 &&
           digits.find_first_not_of("0123456789") == std::string_view::npos &&
           (digits[0] != '0' || digits.size() == 1);
  }
  std::size_t number() const { return std::stoull(std::string(text)); }

  redis::decoder_options limits;
  std::string_view rest;
  char type = 0;
  std::string_view text = {};
  std::size_t elements = 0;
  bool has_long_line = false;
};

value decode_one(bytes wire) {
  const auto step = redis::value_decoder({.max_line = SIZE_MAX}).decode(wire);
  check(step.message && wire.empty());
  return *step.message;
}

void check_round_trips(const value& any) {
  const std::string resp3 = serialize(any, version::resp3).to_string();
  const value again = decode_one(bytes::copy_of(resp3));
  check(again == any || any.to_string().contains("*null"));
  check_equal({serialize(again, version::resp3).to_string()}, {resp3});

  const value older = decode_one(serialize(any, version::resp2).flatten());
  check_equal({serialize(older, version::resp2).to_string()}, {serialize(any, version::resp2).to_string()});
}

const target values_target([](input& in) {
  redis::decoder_options limits;
  if (in.ConsumeBool()) limits.max_length = draw_limit(in);
  if (in.ConsumeBool()) limits.max_line = draw_limit(in);
  if (in.ConsumeBool()) limits.max_elements = draw_limit(in);
  if (in.ConsumeBool()) limits.max_depth = 1 + (draw_limit(in) % 64);
  const auto whole = decode_stream(in, [&](pipeline& p) {
    p.add(redis::value_decoder(limits)).add([](context& ctx, value any) {
      check_round_trips(any);
      ctx.pass(any.to_string());
    });
  });

  std::string_view rest = whole.stream;
  for (std::size_t index = 0;; ++index) {
    if (rest.empty()) return check(index == whole.results.size());
    check(index < whole.results.size());
    model next{.limits = limits, .rest = rest};
    if (!next.takes_value(0)) return;
    const std::string_view message = rest.substr(0, rest.size() - next.rest.size());
    if (message.size() > limits.max_length || next.elements > limits.max_elements || next.has_long_line) {
      check(whole.results[index].starts_with("error: Protocol error: a "));
    } else {
      check_equal({whole.results[index]}, {decode_one(bytes::copy_of(message)).to_string()});
    }
    rest = next.rest;
  }
});

}  // namespace
}  // namespace sluice::fuzz::redis_values_fuzz
