#include "http/client/client_course.hpp"

#include <algorithm>
#include <array>

#include <sluice/base/text.hpp>
#include <sluice/http/versions.hpp>

#include "http/client/request_fields.hpp"

namespace sluice::http::detail {
namespace {

bool describes_body(std::string_view name) noexcept {
  return starts_with_ignoring_case(name, "Content-") || equal_ignoring_case(name, "Expect") ||
         equal_ignoring_case(name, "Trailer") || equal_ignoring_case(name, "Digest") ||
         equal_ignoring_case(name, "Repr-Digest") || equal_ignoring_case(name, "Last-Modified");
}

/// Any other field may hold a secret, as `X-Api-Key` does, so it stays with the origin that it was meant for.
bool may_leave_origin(std::string_view name) noexcept {
  static constexpr auto harmless = std::to_array<std::string_view>(
      {"Accept", "Accept-Charset", "Accept-Encoding", "Accept-Language", "Cache-Control", "Content-Encoding",
       "Content-Language", "Content-Range", "Content-Type", "Expect", "If-Match", "If-Modified-Since",
       "If-None-Match", "If-Range", "If-Unmodified-Since", "Range", "User-Agent"});
  return std::ranges::any_of(harmless,
                             [name](std::string_view each) { return equal_ignoring_case(each, name); });
}

url url_or_throw(result<url> parsed) {
  if (!parsed) throw parsed.error();
  return std::move(*parsed);
}

}  // namespace

client_course::client_course(url&& destination, const client_request& request, const client_upload& body,
                             const client_options& options)
    : options_(options),
      is_verbatim_(request.verbatim),
      destination_(std::move(destination)),
      asked_(request.method, request.target.empty() ? destination_.target() : request.target,
             first_fields(request.headers)),
      length_(plan_body(asked_, body.length()).length) {
  if (request.method == "CONNECT")
    throw error(std::errc::not_supported, "CONNECT", "use http::client_codec for a tunnel");
  // RFC 9110, section 10.1.1.
  if (!body.exists() && request.headers.contains("Expect")) asked_.headers.remove("Expect");
  // A relative `Location` starts from what was sent.
  if (request.target.starts_with('/'))
    destination_ = url_or_throw(url::parse(destination_.origin() + request.target));
}

headers client_course::first_fields(const headers& given) const {
  headers fields = with_host(destination_.authority(), given);
  if (!is_verbatim_ && !options_.user_agent.empty() && !given.contains("User-Agent"))
    fields.add("User-Agent", options_.user_agent);
  // A range would be one of the compressed bytes, which cannot be undone by themselves.
  if (decompresses() && !given.contains("Accept-Encoding") && !given.contains("Range"))
    fields.add("Accept-Encoding", "gzip, deflate, br, zstd");
  if ((!destination_.user().empty() || !destination_.password().empty()) && !given.contains("Authorization"))
    fields.add("Authorization", basic_credentials(destination_.user(), destination_.password()));
  return fields;
}

request_head client_course::head(const client_upload& body) const {
  request_head made = asked_;
  made.has_body = body.exists();
  if (made.has_body && length_ && !body.goes_with(made))
    made.headers.add("Content-Length", std::to_string(*length_));
  return made;
}

/// RFC 9110, section 9.2.2.
bool client_course::is_idempotent() const noexcept {
  static constexpr auto methods =
      std::to_array<std::string_view>({"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"});
  return std::ranges::count(methods, asked_.method()) != 0;
}

std::string client_course::description() const {
  return std::string(asked_.method()) + ' ' + destination_.origin() + destination_.path();
}

url client_course::next_destination(std::string_view location) const {
  constexpr std::string_view doing = "follow a redirect";
  if (redirects_ == options_.max_redirects)
    throw error(std::errc::too_many_links, doing, "there are over " + std::to_string(redirects_));
  result<url> next = destination_.resolve(location);
  if (!next) throw error(errc::malformed, doing, next.error().message());
  if (destination_.is_secure() && !next->is_secure() && !options_.allow_insecure_redirects)
    throw error(std::errc::operation_not_permitted, doing, "it leads from https to " + next->origin());
  // RFC 9110, section 10.2.2.
  if (!next->fragment() && destination_.fragment()) next = next->resolve('#' + *destination_.fragment());
  return url_or_throw(std::move(next));
}

/// RFC 9110, section 15.4.
bool client_course::follow(const response_head& answer, client_upload& body) {
  const int status = answer.status;
  const bool is_redirect = (status >= 301 && status <= 303) || status == 307 || status == 308;
  if (!is_redirect || is_verbatim_ || options_.max_redirects == 0) return false;
  const std::optional<std::string_view> location = answer.headers.find("Location");
  if (!location) return false;

  url next = next_destination(*location);
  const bool only_retrieves = status == 303 || (status < 303 && asked_.method() == "POST");
  if (!only_retrieves && !body.is_intact())
    throw error(std::errc::not_supported, "follow a redirect", "the streamed body cannot be sent again");
  if (only_retrieves) body.close(error(errc::closed, "write a request's body", "the server has redirected"));

  const bool leaves_origin = next.origin() != destination_.origin();
  headers kept;
  if (leaves_origin) kept.add("Host", next.authority());
  for (const field each : asked_.headers) {
    if ((only_retrieves && describes_body(each.name)) || (leaves_origin && !may_leave_origin(each.name)))
      continue;
    kept.add(each.name, each.value);
  }
  asked_ = request_head(only_retrieves && asked_.method() != "HEAD" ? "GET" : asked_.method(), next.target(),
                        std::move(kept));
  destination_ = std::move(next);
  ++redirects_;
  return true;
}

}  // namespace sluice::http::detail
