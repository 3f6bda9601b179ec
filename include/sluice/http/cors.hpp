#pragma once

// Cross-origin resource sharing, as the Fetch standard has it.

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/http/router.hpp>

namespace sluice::http {

/// What `allow_cors` allows. In each list, "*" stands for any.
struct cors_options {
  /// Each exactly as browsers send it, such as "https://app.example.com".
  std::vector<std::string> origins = {};

  /// Is asked about other origins, by all loops at once. It never gets "null", which any page can send.
  std::function<bool(std::string_view origin)> allows_origin = {};

  /// Besides GET, HEAD and POST.
  std::vector<std::string> methods = {};

  /// The fields that scripts may send. Browsers do not take "*" to cover `Authorization`.
  std::vector<std::string> request_headers = {"Content-Type"};

  /// The fields that scripts may read, besides the few that they always can.
  std::vector<std::string> exposed_headers = {};

  /// Whether scripts may read answers to requests that carry the user's cookies.
  bool credentials = false;

  /// How long a browser may remember the answer to a preflight.
  std::chrono::seconds max_age = std::chrono::minutes(10);

  /// Requests for other paths are left alone. "/api" covers "/api/a", but not "/api-keys".
  std::string path_prefix = {};
};

/// Lets pages of other origins read the routes' answers, and answers their preflights: with 204, or with 403
/// and the reason. Call it before you add checks that want credentials, since a preflight has none.
///
/// It stops no other request: a browser sends simple ones from anywhere, and only hides their answers.
///
/// Throws `std::errc::invalid_argument` for a "*" together with `credentials`, for an origin or a name that
/// no browser would send, and if no origin is allowed.
router& allow_cors(router& routes, cors_options options);

}  // namespace sluice::http
