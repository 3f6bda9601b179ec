#pragma once

#include "http2/client/client_connection.hpp"
#include "http2/stream.hpp"

namespace sluice::http2::detail {

/// Writes a request, and reads its response.
class client_stream final : public stream {
 public:
  explicit client_stream(client_connection& owner) : stream(owner, side::client, 0) {}

  static error refusal() {
    return reset_error(reset_code::refused_stream, "the connection takes no more streams");
  }

  void refuse_if_unsent();

  /// Whether the frame that is being read ends it, and its channel with it.
  bool is_ending() const noexcept;
  void receive_fields(incoming_fields& block, bool ends_stream) override;

 private:
  client_connection& client() const noexcept { return static_cast<client_connection&>(owner()); }

  bool intercept(const any_message& message) override;
  void on_closed() noexcept override {}

  void write_head(http::request_head& head, std::optional<std::uint64_t> known);
  void submit(const http::request_head& head, std::optional<std::uint64_t> length, bool ends_stream);
  void receive_head(http::response_head head, bool ends_stream);

  unsigned interim_heads_ = 0;
  bool is_head_ = false;
  bool is_connect_ = false;
};

}  // namespace sluice::http2::detail
