#include "http/head_writer.hpp"

#include <sluice/http/date.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http::detail {

[[gnu::noinline]] std::optional<std::uint64_t> take_framing_fields(headers& fields) {
  std::optional<std::uint64_t> length;
  if (const std::optional<std::string> declared = fields.joined("Content-Length")) {
    length = parse_length(*declared);
    if (!length)
      throw error(std::errc::invalid_argument, "write a head", "its Content-Length is not one number");
  }
  if (const std::optional<std::string> codings = fields.joined("Transfer-Encoding")) {
    if (length || !equal_ignoring_case(*codings, "chunked")) {
      throw error(std::errc::invalid_argument, "write a head", "leave Transfer-Encoding to the codec");
    }
  }
  fields.remove("Content-Length").remove("Transfer-Encoding");
  return length;
}

[[gnu::noinline]] std::optional<std::uint64_t> agreed_length(std::optional<std::uint64_t> declared,
                                                             std::optional<std::uint64_t> known) {
  if (declared && known && *declared != *known) {
    throw error(std::errc::invalid_argument, "write a head",
                "its Content-Length is " + std::to_string(*declared) + ", but the body has " +
                    std::to_string(*known) + " bytes");
  }
  return declared ? declared : known;
}

void head_writer::add_status_line(int status) {
  if (status == 200) return add("HTTP/1.1 200 OK\r\n");
  if (status < 100 || status > 999)
    throw error(std::errc::invalid_argument, "write a response", std::to_string(status) + " is not a status");
  add("HTTP/1.1 ");
  next_ = std::to_chars(next_, next_ + 3, status).ptr;
  add(" ");
  add(reason_of(status));
  add("\r\n");
}

void head_writer::add_date() {
  add("Date: ");
  add(current_date_text().view());
  add("\r\n");
}

}  // namespace sluice::http::detail
