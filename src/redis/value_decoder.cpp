#include <sluice/redis/decoders.hpp>

#include "redis/syntax.hpp"
#include "redis/usual_reader.hpp"

namespace sluice::redis {
namespace {

/// Builds the value of a message that the scanner has passed, and so checks nothing.
class value_builder {
 public:
  explicit value_builder(bytes message) noexcept : rest_(std::move(message)) {}

  value take_value() {
    detail::usual_reader in(rest_.view());
    std::string_view text;
    if (!in.read_bulk_string(text)) return rest_[0] == '|' ? take_with_attributes() : take_content();
    bytes body = rest_.slice(static_cast<std::size_t>(text.data() - rest_.data()), text.size());
    rest_.skip(in.consumed());
    return body;
  }

 private:
  static std::size_t count_in(std::string_view text) { return static_cast<std::size_t>(*to_integer(text)); }

  value take_with_attributes() {
    std::vector<value> attributes;
    while (rest_[0] == '|') {
      for (std::size_t left = 2 * count_in(take_line()); left != 0; --left)
        attributes.push_back(take_value());
    }
    if (attributes.empty()) return take_value();
    return take_value().with_attributes(std::move(attributes));
  }

  /// Of anything but a plain bulk string.
  value take_content() {
    const char type = rest_[0];
    const std::string_view text = take_line();
    switch (type) {
      case '+': return value::simple(text);
      case '-': return value::error(text);
      case ':': return *detail::parse_integer(text);
      case ',': return *detail::parse_real(text);
      case '(': return value::big_number(text);
      case '#': return text == "t";
      case '_': return {};
      case '$': return text == "-1" ? value() : take_streamed_string();
      case '!': return value::bulk_error(take_body(text).view());
      case '=': return verbatim_in(take_body(text).view());
      case '*': return text == "-1" ? value::null_array() : value::array(take_elements(text, 1));
      case '~': return value::set(take_elements(text, 1));
      case '%': return value::map(take_elements(text, 2));
      default: return value::push(take_elements(text, 1));
    }
  }

  static value verbatim_in(std::string_view body) {
    return value::verbatim(body.substr(detail::format_size + 1), body.substr(0, detail::format_size));
  }

  value take_streamed_string() {
    buffer joined;
    for (std::string_view length; (length = take_line()) != "0";) joined.write(take_body(length));
    return bytes(std::move(joined));
  }

  std::vector<value> take_elements(std::string_view count, std::size_t for_each) {
    std::vector<value> elements;
    if (count == "?") {
      while (rest_[0] != '.') elements.push_back(take_value());
      take_line();
    } else {
      const std::size_t total = for_each * count_in(count);
      elements.reserve(total);
      while (elements.size() < total) elements.push_back(take_value());
    }
    return elements;
  }

  /// Without its type and its ending.
  std::string_view take_line() {
    const std::string_view line = rest_.view().substr(0, rest_.find('\r'));
    rest_.skip(line.size() + detail::line_end.size());
    return line.substr(1);
  }

  bytes take_body(std::string_view length) {
    bytes body = rest_.take(count_in(length));
    rest_.skip(detail::line_end.size());
    return body;
  }

  bytes rest_;
};

}  // namespace

value_decoder::value_decoder(const decoder_options& options)
    : decoder(detail::scanner::most_input(options)), scanner_(detail::scanner::grammar::values, options) {}

decoded<value> value_decoder::decode(bytes& input) {
  const result<std::size_t> size = scanner_.scan(input);
  if (!size) return size.error();
  if (*size == 0) return need_more;
  bytes message = input.take(*size);
  // Replies are kept, often on other threads. The shortest are copied into their values anyway.
  if (message.size() > detail::longest_header) message.shrink_to_fit();
  return value_builder(std::move(message)).take_value();
}

}  // namespace sluice::redis
