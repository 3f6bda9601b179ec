#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <sluice/http/client.hpp>

#include "http/client/client_upload.hpp"

namespace sluice::http::detail {

/// What is asked of which server, as that changes with each redirect. It knows no I/O.
class client_course {
 public:
  /// Throws if the request cannot be sent.
  client_course(url&& destination, const client_request& request, const client_upload& body,
                const client_options& options);

  const url& destination() const noexcept { return destination_; }
  request_head head(const client_upload& body) const;
  bool is_idempotent() const noexcept;
  bool decompresses() const noexcept { return options_.decompress && !is_verbatim_; }

  /// Such as "GET https://example.com/a". It has no query, since that often holds secrets.
  std::string description() const;

  /// Returns whether `answer` is a redirect, and then takes its way, which may close `body`. Throws, and
  /// changes nothing, for one that must not be followed.
  bool follow(const response_head& answer, client_upload& body);

 private:
  headers first_fields(const headers& given) const;
  url next_destination(std::string_view location) const;

  const client_options& options_;
  bool is_verbatim_;
  url destination_;
  request_head asked_;  // Without the framing.
  std::optional<std::uint64_t> length_;
  unsigned redirects_ = 0;
};

}  // namespace sluice::http::detail
