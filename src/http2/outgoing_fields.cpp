#include "http2/outgoing_fields.hpp"

#include <charconv>

#include <sluice/base/text.hpp>
#include <sluice/http/field_value.hpp>
#include <sluice/http/versions.hpp>

namespace sluice::http2::detail {
namespace {

constexpr std::uint8_t outlasts_frame = NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE;

bool has_no_place(http::field each) noexcept {
  const auto is = [&](std::string_view name) { return equal_ignoring_case(each.name, name); };
  switch (each.name.size()) {
    case 2: return is("te") && !equal_ignoring_case(each.value, "trailers");
    case 4: return is("host");
    case 7: return is("upgrade");
    case 10: return is("connection") || is("keep-alive");
    case 16: return is("proxy-connection");
    case 17: return is("transfer-encoding");
    default: return false;
  }
}

[[gnu::noinline]] bool says_close(http::field each) noexcept {
  return equal_ignoring_case(each.name, "connection") && http::list_contains(each.value, "close");
}

}  // namespace

void outgoing_fields::add_status(int status) {
  if (status == 200) return push(":status", "200", outlasts_frame);
  add(":status", {status_.begin(), std::to_chars(status_.begin(), status_.end(), status).ptr});
}

/// A head that still waits in nghttp2 gets the later date too.
void outgoing_fields::add_date() {
  date_ = http::current_date_text();
  push("date", date_.view(), outlasts_frame);
}

void outgoing_fields::add_length(std::uint64_t length) {
  add("content-length", {length_.begin(), std::to_chars(length_.begin(), length_.end(), length).ptr});
}

outgoing_fields::findings outgoing_fields::add_all(const http::headers& fields) {
  findings found;
  for (const http::field each : fields) {
    if (each.name == "Content-Type") {  // Nearly every message has it, and nghttp2 lowers a name slowly.
      add("content-type", each.value);
    } else if (has_no_place(each)) [[unlikely]] {
      found.says_close |= says_close(each);
    } else {
      found.has_date |= equal_ignoring_case(each.name, "date");
      push(each.name, each.value, NGHTTP2_NV_FLAG_NONE);
    }
  }
  return found;
}

[[gnu::cold, gnu::noinline]] void outgoing_fields::refuse_size() {
  throw error(errc::too_long, "write fields",
              "they are over " + std::to_string(largest_sent_head) + " bytes");
}

}  // namespace sluice::http2::detail
