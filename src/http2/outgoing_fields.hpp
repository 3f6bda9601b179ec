#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include <sluice/http/date.hpp>
#include <sluice/http/headers.hpp>

#include "http2/library.hpp"

namespace sluice::http2::detail {

/// A block of fields as nghttp2 takes it, which copies them and lowers their names, but for those that
/// outlast the frame. It views what it is given.
class outgoing_fields {
 public:
  /// What `add_all` has found.
  struct findings {
    bool has_date = false;
    bool says_close = false;
  };

  outgoing_fields& clear() noexcept {
    fields_.clear();
    size_ = 0;
    return *this;
  }

  /// `name` is a literal in lower case.
  void add(std::string_view name, std::string_view value) { push(name, value, NGHTTP2_NV_FLAG_NO_COPY_NAME); }
  void add_status(int status);
  void add_date();
  void add_length(std::uint64_t length);

  /// Leaves out `Host`, and what concerns only a connection of HTTP/1.1 (RFC 9113, section 8.2.2).
  findings add_all(const http::headers& fields);

  /// Throws if it is more than can be sent.
  void check_size() const {
    if (size_ > largest_sent_head) refuse_size();
  }

  const nghttp2_nv* data() const noexcept { return fields_.data(); }
  std::size_t size() const noexcept { return fields_.size(); }

 private:
  void push(std::string_view name, std::string_view value, std::uint8_t flags) {
    fields_.push_back({bytes_of(name), bytes_of(value), name.size(), value.size(), flags});
    size_ += name.size() + value.size() + field_overhead;
  }
  [[noreturn]] static void refuse_size();

  std::vector<nghttp2_nv> fields_;
  std::size_t size_ = 0;
  http::date_text date_{};
  std::array<char, 3> status_{};
  std::array<char, 20> length_{};
};

}  // namespace sluice::http2::detail
