#include "http/http1/head_writer.hpp"

#include <sluice/http/status.hpp>
#include <sluice/http/versions.hpp>

namespace sluice::http::detail {

void head_writer::add_status_line(int status) {
  if (status == 200) return add("HTTP/1.1 200 OK\r\n");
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
