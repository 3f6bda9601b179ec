#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <sluice/http/messages.hpp>

namespace sluice::http2::detail {

/// Makes a head, or trailers, of one block of fields. nghttp2 has checked their characters, and that the
/// right pseudo-fields come first and once (RFC 9113, sections 8.2 and 8.3).
class incoming_fields {
 public:
  explicit incoming_fields(std::size_t limit) noexcept : limit_(limit) {}

  void clear() noexcept;
  void add(std::string_view name, std::string_view value);

  /// A few bytes can stand for megabytes, and even skipping those takes time.
  bool is_far_too_large() const noexcept { return size_ / 8 > limit_; }

  /// Whether the client has said how its response is to share the connection (RFC 9218).
  bool has_priority() const noexcept { return has_priority_; }

  std::string_view method() const noexcept { return method_; }

  /// Gives a `status_error` if `take_request` must not follow.
  std::optional<error> objection_to_request(std::size_t max_line);
  http::request_head take_request();

  // These throw a `status_error`.
  http::response_head take_response();
  http::headers take_fields();

 private:
  error too_large() const;
  void add_pseudo_field(std::string_view name, std::string_view value);
  void set_authority(std::string_view value);
  void add_field(std::string_view name, std::string_view value);

  std::size_t limit_;
  std::size_t size_ = 0;
  http::headers fields_;
  std::string_view method_;
  std::string unusual_method_;
  std::string target_;
  std::string cookies_;
  std::string authority_;
  http::headers host_field_;
  int status_ = 0;
  bool is_valid_authority_ = false;
  bool has_authority_ = false;
  bool has_bad_host_ = false;
  bool has_priority_ = false;
};

}  // namespace sluice::http2::detail
