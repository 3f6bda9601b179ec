#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "http/messages/message_access.hpp"

namespace sluice::http::detail {

/// What a head's fields say about its body and its connection.
struct framing_facts {
  bool has(unsigned fields) const noexcept { return (notable & fields) != 0; }

  std::uint64_t content_length = 0;
  std::uint8_t notable = 0;
  bool is_chunked = false;
  bool has_other_coding = false;
  bool asks_close = false;
  bool asks_keep_alive = false;
  bool asks_upgrade = false;
};

/// Parses one head, or one block of trailers, after RFC 9112. It knows no I/O.
///
/// Each call gets all the input so far and goes on where the last one stopped, so the time is linear and the
/// verdict does not depend on the splits. Bad input throws a `status_error`.
class head_parser {
 public:
  // These say whether the input starts with a whole one. Then the matching `take` consumes it, and `facts`
  // lasts until `reset`.
  bool parse_request(std::string_view input, std::size_t max_line, std::size_t max_size);
  bool parse_response(std::string_view input, std::size_t max_size);
  bool parse_trailers(std::string_view input, std::size_t max_size);

  request_head take_request(bytes& input) const;
  response_head take_response(bytes& input) const;
  headers take_fields(bytes& input) const;

  const framing_facts& facts() const noexcept { return facts_; }
  void reset() noexcept { *this = {}; }

 private:
  enum class role : std::uint8_t { request, response, trailers };

  std::optional<std::size_t> find_line_end(std::string_view window, std::size_t from, bool is_lenient);
  void parse_request_line(std::string_view window, std::size_t end);
  void parse_status_line(std::string_view line);
  bool parse_fields(std::string_view input, std::size_t max_size, role kind);
  void parse_field_line(std::string_view window, std::size_t start, std::size_t end, role kind);
  void note_field(std::uint8_t which, std::string_view value, role kind);
  void note_codings(std::string_view list);
  void check_request() const;

  framing_facts facts_;
  std::size_t fields_start_ = 0;
  std::size_t line_start_ = 0;  // Of the first line that is not parsed. At the end, the head's size.
  std::size_t searched_ = 0;    // That line does not end before this.
  std::uint16_t method_size_ = 0;
  std::uint16_t status_ = 0;
  version version_ = version::http_1_1;
  bool may_fold_ = false;
  bool is_untidy_ = false;  // A response has bare line feeds, folded lines, or its length twice.
};

}  // namespace sluice::http::detail
