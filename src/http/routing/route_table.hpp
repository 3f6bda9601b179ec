#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/http/router.hpp>

#include "http/routing/path_map.hpp"

namespace sluice::http::detail {

struct routed {
  std::string method;  ///< Empty for any.

  /// Empty unless it has parameters.
  std::string pattern;
  route answer;
};

/// The routes with parameters whose patterns begin with the same segments.
struct route_node {
  std::vector<routed> here;
  path_map<route_node> fixed;         ///< By their segments, decoded.
  std::vector<route_node> parameter;  ///< One at most.
  std::vector<routed> rest;
};

/// Turns "/%61dmin" into "/admin", so that a check of the path cannot be passed by another spelling of a
/// route.
void decode_needless_escapes(request_head& head);

struct route_table {
  void add(std::string_view method, std::string_view pattern, route answer);

  /// Null if there is none. A path with a bad escape throws a `status_error`.
  const routed* find(const request_head& head) const;

  /// For a head that has no route: says which methods its path has, if any.
  std::optional<response> answer_other_method(const request_head& head) const;

  router_options options;

  /// Those without parameters, by their `canonical_path`.
  path_map<std::vector<routed>> exact;
  route_node paths;
  std::vector<routed> pathless;
  std::optional<routed> otherwise;
  std::vector<std::function<std::optional<response>(request_head&)>> checks;
  std::vector<std::function<void(const request_head&, response_head&)>> changes;
};

}  // namespace sluice::http::detail
