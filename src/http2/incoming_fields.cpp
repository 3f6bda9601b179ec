#include "http2/incoming_fields.hpp"

#include <charconv>

#include <sluice/base/text.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/versions.hpp>

#include "http2/library.hpp"

namespace sluice::http2::detail {
namespace {

[[gnu::cold, gnu::noinline]] error line_too_long(std::size_t limit) {
  return http::status_error(414, "the method and the target are over " + std::to_string(limit) + " bytes");
}

}  // namespace

void incoming_fields::clear() noexcept {
  size_ = 0;
  if (!fields_.empty()) fields_ = {};
  target_.clear();
  cookies_.clear();
  has_authority_ = has_bad_host_ = has_priority_ = false;
}

void incoming_fields::add(std::string_view name, std::string_view value) {
  size_ += name.size() + value.size() + field_overhead;
  if (name.front() == ':') return add_pseudo_field(name, value);  // The refusal of a large head needs them.
  if (size_ <= limit_) add_field(name, value);
}

[[gnu::noinline]] void incoming_fields::add_field(std::string_view name, std::string_view value) {
  if (name == "cookie") {
    // It comes in crumbs, which compress better (RFC 9113, section 8.2.3).
    return (void)cookies_.append(cookies_.empty() ? "" : "; ").append(value);
  }
  if (name == "host") {
    has_bad_host_ |=
        has_authority_ ? !equal_ignoring_case(value, *fields_.find(name)) : !http::is_authority(value);
    if (has_authority_) return;
  }
  has_priority_ |= name == "priority";
  fields_.add(name, value);
}

/// Only :method, :scheme, :authority, :path and :status come here, and their second letters differ.
[[gnu::always_inline]] inline void incoming_fields::add_pseudo_field(std::string_view name,
                                                                     std::string_view value) {
  switch (name[2]) {
    case 'e':
      return (void)(method_ = value == "GET" ? std::string_view("GET") : unusual_method_.assign(value));
    case 'a': return (void)target_.append(value);
    case 'u': return set_authority(value);
    case 't': return (void)std::from_chars(value.begin(), value.end(), status_);
    default: return;
  }
}

/// Nearly every request names the host that the last one did.
void incoming_fields::set_authority(std::string_view value) {
  if (authority_ != value) [[unlikely]] {
    host_field_ = {{"host", value}};
    authority_ = value;
    is_valid_authority_ = http::is_authority(value);
  }
  has_authority_ = true;
  has_bad_host_ = !is_valid_authority_;
  fields_ = host_field_;
}

[[gnu::cold, gnu::noinline]] error incoming_fields::too_large() const {
  return http::status_error(431, "the block of fields is over " + std::to_string(limit_) + " bytes");
}

http::headers incoming_fields::take_fields() {
  if (size_ > limit_) throw too_large();
  if (!cookies_.empty()) fields_.add("cookie", cookies_);
  return std::move(fields_);
}

std::optional<error> incoming_fields::objection_to_request(std::size_t max_line) {
  if (method_.size() + target_.size() > max_line) return line_too_long(max_line);
  if (size_ > limit_) return too_large();
  if (has_bad_host_) return http::status_error(400, "the request does not name one host and port");
  if (method_ == "CONNECT") target_ = *fields_.find("host");
  if (target_.starts_with('/') || http::is_pathless_target(method_, target_)) [[likely]] {
    return std::nullopt;
  }
  return http::status_error(400, "the target is not a path, or for CONNECT a host and a port");
}

[[gnu::flatten]] http::request_head incoming_fields::take_request() {
  http::request_head head(method_, target_, take_fields());
  head.version = http::version::http_2;
  return head;
}

http::response_head incoming_fields::take_response() {
  http::headers fields = take_fields();
  if (status_ < 100) throw http::status_error(400, "it has no status");
  return {.status = status_, .headers = std::move(fields), .version = http::version::http_2};
}

}  // namespace sluice::http2::detail
