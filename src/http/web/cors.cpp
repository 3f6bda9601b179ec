#include <sluice/http/cors.hpp>

#include <algorithm>
#include <memory>

#include <sluice/http/field_value.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/url.hpp>

#include "http/formats/splitting.hpp"
#include "http/messages/vary.hpp"

namespace sluice::http {
namespace {

using cors_list = std::vector<std::string>;

bool names_exactly(const cors_list& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

bool names_any(const cors_list& list) { return names_exactly(list, "*"); }

void add_cors_list(headers& fields, std::string_view name, const cors_list& list) {
  std::string value;
  for (const std::string& each : list) value.append(value.empty() ? "" : ", ").append(each);
  if (!value.empty()) fields.add(name, value);
}

/// Apps and browser extensions have schemes of their own.
bool is_serialised_origin(std::string_view text) {
  constexpr character_set authority_characters = token_characters | character_set(":[]");
  const std::size_t scheme_size = text.find("://");
  if (scheme_size == std::string_view::npos || text.contains('*')) return false;
  const std::string_view scheme = text.substr(0, scheme_size);
  if (equal_ignoring_case(scheme, "http") || equal_ignoring_case(scheme, "https")) {
    const result<url> parsed = url::parse(text);
    return parsed && parsed->origin() == text;
  }
  return is_token(scheme) && authority_characters.contains_all(text.substr(scheme_size + 3));
}

void check_cors_options(const cors_options& options) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw error(std::errc::invalid_argument, "allow CORS", rule);
  };
  require(!options.origins.empty() || options.allows_origin, "name the origins");
  require(options.max_age.count() >= 0, "max_age cannot be negative");
  require(options.path_prefix.empty() || options.path_prefix.starts_with('/'),
          "path_prefix must start with /");
  for (const std::string& each : options.origins) {
    require(each == "*" || is_serialised_origin(each),
            "'" + each + "' is no origin as browsers send it, such as https://example.com");
  }
  for (const cors_list* names : {&options.methods, &options.request_headers, &options.exposed_headers}) {
    for (const std::string& each : *names) require(is_token(each), "'" + each + "' is not one name");
    require(!options.credentials || !names_any(*names), "with credentials, browsers take * for a name");
  }
  require(!options.credentials || !names_any(options.origins),
          "with credentials, * would let any site act as the user");
}

class cors_policy {
 public:
  explicit cors_policy(cors_options options) : options_(std::move(options)) {}

  std::optional<response> answer_preflight(const request_head& asked) const {
    if (!covers(asked) || !is_preflight(asked)) return std::nullopt;
    const std::optional<std::string> objection = objection_to_preflight(asked);
    response answer = objection ? response::for_error(status_error(403, *objection)) : response(204);
    answer.headers.add("Vary", "Access-Control-Request-Method, Access-Control-Request-Headers");
    if (objection) return answer;
    add_cors_list(answer.headers, "Access-Control-Allow-Methods", options_.methods);
    add_cors_list(answer.headers, "Access-Control-Allow-Headers", options_.request_headers);
    return std::move(answer).with("Access-Control-Max-Age", std::to_string(options_.max_age.count()));
  }

  void share(const request_head& asked, headers& answer) const {
    // Browsers refuse an answer that names two origins, so one that the route has named stands.
    if (!covers(asked) || answer.contains("Access-Control-Allow-Origin")) return;
    // Also without an `Origin`, or a cache would give that answer to a request that has one.
    if (!names_any(options_.origins)) detail::vary_by(answer, "Origin");
    const std::optional<std::string> origin = allowed_origin(asked);
    if (!origin) return;
    answer.add("Access-Control-Allow-Origin", *origin);
    if (options_.credentials) answer.set("Access-Control-Allow-Credentials", "true");
    if (!is_preflight(asked))
      add_cors_list(answer, "Access-Control-Expose-Headers", options_.exposed_headers);
  }

 private:
  static bool is_preflight(const request_head& asked) noexcept {
    return asked.method() == "OPTIONS" && asked.headers.contains("Origin") &&
           asked.headers.contains("Access-Control-Request-Method");
  }

  bool covers(const request_head& asked) const noexcept {
    const std::string_view prefix = options_.path_prefix;
    std::string_view rest = asked.path();
    return skip_prefix(prefix, rest) &&
           (prefix.empty() || prefix.ends_with('/') || rest.empty() || rest.starts_with('/'));
  }

  std::optional<std::string> allowed_origin(const request_head& asked) const {
    if (names_any(options_.origins)) return "*";
    std::optional<std::string> origin = asked.headers.joined("Origin");
    if (!origin || names_exactly(options_.origins, *origin)) return origin;
    if (options_.allows_origin && is_serialised_origin(*origin) && options_.allows_origin(*origin))
      return origin;
    return std::nullopt;
  }

  bool allows_method(std::string_view method) const {
    return method == "GET" || method == "HEAD" || method == "POST" || names_any(options_.methods) ||
           names_exactly(options_.methods, method);
  }

  bool allows_field(std::string_view name) const {
    return std::ranges::any_of(options_.request_headers, [name](const std::string& each) {
      return each == "*" || equal_ignoring_case(each, name);
    });
  }

  std::optional<std::string> objection_to_preflight(const request_head& asked) const {
    if (!allowed_origin(asked)) return "this origin is not allowed";
    if (!allows_method(*asked.headers.joined("Access-Control-Request-Method")))
      return "this method is not allowed";
    const std::string names = asked.headers.joined("Access-Control-Request-Headers").value_or("");
    for (const std::string_view name : list_items(names)) {
      if (!allows_field(name)) return "the field " + std::string(name) + " is not allowed";
    }
    return std::nullopt;
  }

  cors_options options_;
};

}  // namespace

router& allow_cors(router& routes, cors_options options) {
  check_cors_options(options);
  const auto policy = std::make_shared<const cors_policy>(std::move(options));
  return routes.before([policy](request_head& asked) { return policy->answer_preflight(asked); })
      .after([policy](const request_head& asked, response_head& answer) {
        policy->share(asked, answer.headers);
      });
}

}  // namespace sluice::http
