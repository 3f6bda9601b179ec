#include <sluice/http/forward.hpp>

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>

#include <sluice/base/log.hpp>
#include <sluice/http/status.hpp>

namespace sluice::http {
namespace detail {

/// Copies a request's body in a task of its own, since a server may answer while it reads.
class forwarded_body {
 public:
  forwarded_body(exchange& from, request_writer to)
      : from_(std::make_shared<exchange*>(&from)),
        done_(spawn(*executor::current(), copy(from_, std::move(to)))) {}
  forwarded_body(const forwarded_body&) = delete;
  forwarded_body& operator=(const forwarded_body&) = delete;
  ~forwarded_body() { done_.cancel(); }

  /// Ends when the server has all of it, or wants no more. Throws if it was lost in any other way.
  task<> sent() const {
    const std::optional<error> failure = co_await done_;
    if (failure && *failure != errc::closed) throw *failure;
  }

 private:
  /// A cancel takes effect only in a later task, and the exchange may be gone before that.
  static task<std::optional<error>> copy(std::weak_ptr<exchange*> from, request_writer to) {
    const auto client = [&]() -> exchange& {
      if (from.expired()) throw error(errc::closed, "forward a body", "its answer has ended");
      return **from.lock();
    };
    try {
      co_await to.write(chain());  // The first read gives the go-ahead, so it waits for the server's.
      while (std::optional<bytes> piece = co_await client().read()) co_await to.write(std::move(*piece));
      co_await to.finish(client().request().trailers);
    } catch (const error& cause) {
      to.fail(cause);
      co_return cause;
    }
    co_return std::nullopt;
  }

  std::shared_ptr<exchange*> from_;
  future<std::optional<error>> done_;
};

}  // namespace detail

namespace {

/// The request's loop may be another thread, and may outlast the route.
std::shared_ptr<const std::atomic<bool>> watch_departure(client_request& passed) {
  const auto has_left = make_pooled_shared<std::atomic<bool>>(false);
  passed.on_attempt = [has_left, given = std::move(passed.on_attempt)] {
    has_left->store(true);
    if (given) given();
  };
  return has_left;
}

future<response_stream> send_on(exchange& client, const http::client& upstream, client_request passed,
                                std::optional<detail::forwarded_body>& body) {
  if (!client.request().has_body) return upstream.open(std::move(passed));
  client_exchange both = upstream.start(std::move(passed));
  body.emplace(client, std::move(both.body));
  return both.response;
}

}  // namespace

client_request forwarded(const request_head& asked, std::string_view origin) {
  const std::size_t scheme_end = origin.find("://");
  const std::size_t host_end = std::min(origin.find_first_of("/?#", scheme_end + 3), origin.size());
  if (scheme_end == std::string_view::npos || (host_end != origin.size() && origin.substr(host_end) != "/")) {
    throw error(std::errc::invalid_argument, "forward a request",
                "an origin is a scheme and a host, such as http://10.0.0.1:8080; for another path, change "
                "the target");
  }
  client_request passed(asked.method(), origin, asked.headers);
  passed.target = asked.origin_form();
  passed.verbatim = true;
  remove_hop_by_hop(passed.headers);
  return passed;
}

task<> forward(exchange& client, http::client upstream, client_request passed) {
  if (passed.method == "CONNECT") throw status_error(501, "this proxy makes no tunnels");
  std::optional<detail::forwarded_body> body;
  std::optional<response_stream> answer;
  const std::shared_ptr<const std::atomic<bool>> has_left = watch_departure(passed);
  bool awaits_body = false;
  try {
    const future<response_stream> opened = send_on(client, upstream, std::move(passed), body);
    answer = co_await opened;
    // The end of an exchange's answer is that of its body too, and a head can be the whole answer.
    awaits_body = body && answer->head().status < 300;
    if (awaits_body && !answer->head().has_body) co_await body->sent();
  } catch (const error& cause) {
    if (!client.done().is_done())
      log(log_level::warning, client.channel().to_string() + ": forward " + cause.message());
    if (!has_left->load()) throw status_error(503);
    throw status_error(cause == std::errc::timed_out ? 504 : 502);
  }

  response_head head = answer->head();
  remove_hop_by_hop(head.headers);
  client.start(std::move(head));
  while (std::optional<bytes> piece = co_await answer->read()) co_await client.write(std::move(*piece));
  if (awaits_body) co_await body->sent();
  client.finish(answer->trailers());
}

}  // namespace sluice::http
