#include "http2/client/client_stream.hpp"

#include <sluice/http/status.hpp>

namespace sluice::http2::detail {
namespace {

/// A target that is a whole URL names its own server, whatever `Host` says (RFC 9112, section 3.2.2).
std::string_view server_named_by(std::string_view url) {
  const std::string_view authority = http::authority_of(url);
  return authority.substr(authority.rfind('@') + 1);
}

}  // namespace

void client_stream::refuse_if_unsent() {
  if (id_ == 0 || nghttp2_session_find_stream(owner().session(), id_) == nullptr) abandon(refusal());
}

bool client_stream::is_ending() const noexcept {
  return !is_over() && input_ == input::complete &&
         nghttp2_session_get_stream_local_close(owner().session(), id_) == 1;
}

bool client_stream::intercept(const any_message& message) {
  if (auto* const whole = message.get_if<http::request>()) {
    write_head(*whole, http::known_length(*whole));
    if (output_ == output::body && !is_connect_)
      write_body(std::move(whole->body), nullptr, std::move(whole->trailers));
  } else if (auto* const head = message.get_if<http::request_head>()) {
    write_head(*head, http::known_length(*head));
  } else {
    return intercept_body(message);
  }
  return true;
}

void client_stream::write_head(http::request_head& head, std::optional<std::uint64_t> known) {
  require_no_head("write a request");
  const std::optional<std::uint64_t> length = http::plan_body(head, known).length;
  is_head_ = head.method() == "HEAD";
  is_connect_ = head.method() == "CONNECT";
  const bool ends_stream = known == 0U && !is_connect_;
  if (!is_over() && !client().takes_requests()) abandon(refusal());
  if (!is_over()) submit(head, length, ends_stream);
  ends_stream ? (void)(output_ = output::complete) : begin_body({.length = length});
}

/// RFC 9113, sections 8.3.1 and 8.5.
void client_stream::submit(const http::request_head& head, std::optional<std::uint64_t> length,
                           bool ends_stream) {
  outgoing_fields& fields = owner().fields().clear();
  fields.add(":method", head.method());
  const std::string_view target = head.target();
  const bool is_url = !target.starts_with('/') && !head.path().empty();
  std::string path_of_url;
  if (is_connect_) {
    fields.add(":authority", target);
  } else if (is_url) {
    path_of_url = head.origin_form();
    fields.add(":scheme", target.substr(0, target.find(':')));
    fields.add(":authority", server_named_by(target));
    fields.add(":path", path_of_url);
  } else {
    fields.add(":scheme", client().scheme());
    fields.add(":authority", *head.headers.find("Host"));
    fields.add(":path", target);
  }
  fields.add_all(head.headers);
  if (length) fields.add_length(*length);
  fields.check_size();
  const nghttp2_data_provider body = body_provider();
  const std::int32_t id = nghttp2_submit_request(owner().session(), nullptr, fields.data(), fields.size(),
                                                 ends_stream ? nullptr : &body, static_cast<stream*>(this));
  check(id);
  id_ = id;
  owner().send_soon();
}

void client_stream::receive_fields(incoming_fields& block, bool ends_stream) {
  try {
    input_ == input::head ? receive_head(block.take_response(), ends_stream)
                          : receive_end(block.take_fields());
  } catch (const error& cause) {
    abandon(http::response_error(cause));
  }
}

void client_stream::receive_head(http::response_head head, bool ends_stream) {
  if (head.status < 200) {
    // No window holds these back during a pause.
    constexpr unsigned most_unread = 64;
    interim_heads_ = awaits_input() ? 0 : interim_heads_ + 1;
    if (interim_heads_ > most_unread) throw http::status_error(431, "too many interim heads are unread");
    return pass(std::move(head));
  }
  input_ = input::body;
  client().note_response();
  if (is_connect_ && head.status < 300) begin_tunnel();
  if (is_connect_ && !is_tunnel_ && output_ == output::body) end_body({});  // Nothing else would end it.
  head.has_body = has_body_end_ =
      !ends_stream && !is_tunnel_ && !is_head_ && head.status != 204 && head.status != 304;
  pass(std::move(head));
  if (ends_stream) receive_end({});
}

}  // namespace sluice::http2::detail
