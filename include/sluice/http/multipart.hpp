#pragma once

// Multipart bodies (RFC 2046), above all the forms that upload files (RFC 7578).

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <sluice/base/error.hpp>
#include <sluice/buffer/bytes.hpp>

namespace sluice::http {

/// The limits of a multipart body. The size of a part's data has none.
struct multipart_options {
  /// In bytes, for each part, with the empty line that ends it.
  std::size_t max_head = 8 * 1024;

  std::size_t max_parts = 1000;
};

/// Starts a part.
struct [[gnu::visibility("default")]] part_head {
  /// The first field of that name, in any letter case.
  std::optional<std::string_view> field(std::string_view field_name) const noexcept;

  /// The name in the form. Only the parts of other multipart types can lack one.
  std::string name;

  /// Set if the part is a file, and empty if none was chosen. It is the peer's choice, but has no folder and
  /// is neither "." nor "..".
  std::optional<std::string> file_name;

  std::string content_type = "text/plain";

  /// All of the head as it came: names and values.
  std::vector<std::pair<std::string, std::string>> fields;
};

/// Says that the part's data is whole.
struct [[gnu::visibility("default")]] part_end {};

/// Each part is a head, any number of pieces of data, none of them empty, and an end.
using multipart_event = std::variant<part_head, bytes, part_end>;

/// Reads a body of any size as it arrives, in constant memory and linear time. It keeps none of its input.
///
///     multipart_parser parser(content_type);
///     while (auto piece = co_await next_piece()) {
///       while (auto event = parser.next(*piece)) use(*event);
///     }
///     parser.finish();
///
/// Bad input throws `errc::malformed`, `errc::too_long` or `errc::truncated`, and so does every later call.
class multipart_parser {
 public:
  /// Throws unless that `Content-Type` value is a multipart type with a valid boundary.
  explicit multipart_parser(std::string_view content_type, const multipart_options& options = {});

  /// Takes one event from the front of `input`, or gives nothing when it has used all of that up. Data is a
  /// slice of `input`, but for a few bytes that ended the piece before and looked like a boundary.
  std::optional<multipart_event> next(bytes& input);

  /// Call it at the body's end. Throws if that came before the closing boundary.
  void finish() const;

 private:
  enum class place : std::uint8_t {
    content,
    after_boundary,
    second_dash,
    padding,
    line_feed,
    head,
    epilogue
  };

  std::optional<multipart_event> step(bytes& input);
  void start_content() noexcept;
  bytes take_content(bytes& input);
  std::size_t start_of_delimiter(const bytes& input) const noexcept;
  std::optional<multipart_event> read_boundary_line(char byte);
  std::optional<multipart_event> read_head(bytes& input);

  std::string delimiter_;  ///< CRLF, two dashes and the boundary.
  multipart_options options_;
  bool is_form_ = false;

  place place_ = place::content;
  std::size_t matched_ = 0;  ///< The input so far ends with this much of the delimiter.
  std::size_t implied_ = 0;  ///< So much of that is no data, even if the rest does not match.
  std::size_t parts_ = 0;
  std::size_t head_size_ = 0;
  std::string line_;
  part_head head_;
  std::optional<error> failure_;
};

}  // namespace sluice::http
