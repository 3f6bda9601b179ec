#pragma once

// The rules that the codecs of every version of HTTP share (RFC 9110).

#include <cstdint>
#include <optional>
#include <string_view>

#include <sluice/http/messages.hpp>

namespace sluice::http {

/// Whether it is a name or an address, and perhaps a port, as `Host` must be.
bool is_authority(std::string_view text) noexcept;

/// Whether it is a host and a port for CONNECT, or "*" for OPTIONS.
bool is_pathless_target(std::string_view method, std::string_view target) noexcept;

/// What a server answers for a failure. Only the text of a `status_error` is shown, since any other might
/// tell secrets.
response answer_for(const error& cause);

struct body_plan {
  /// The `Content-Length` to send, if any.
  std::optional<std::uint64_t> length;
  bool is_sent = true;
};

/// The body's length, unless that shows only at its end or trailers follow it.
std::optional<std::uint64_t> known_length(const response& whole) noexcept;

/// These two take `Content-Length` and `Transfer-Encoding` out of the head, since framing is the codec's.
/// They throw if those ask for what cannot be sent, or differ from the length that is known.
body_plan plan_body(request_head& head, std::optional<std::uint64_t> known);

/// `method` is the request's. It also throws for a status that has not three digits.
body_plan plan_body(response_head& head, std::optional<std::uint64_t> known, std::string_view method);

/// Holds a body that is written in pieces to the length that its head has declared.
class length_check {
 public:
  explicit length_check(std::optional<std::uint64_t> declared = {}) noexcept : remaining_(declared) {}

  // These throw `std::errc::invalid_argument`.
  void admit(std::uint64_t size);
  void end() const;

 private:
  std::optional<std::uint64_t> remaining_;
};

/// For a `response::switching` that is being written: has `build` fill the pipeline after that write, and
/// pauses reading until then. The caller removes the old handlers.
void start_next_protocol(const channel& switched, pipeline_builder build);

}  // namespace sluice::http
