#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/http/router.hpp>

#include "http/routing/path_map.hpp"

namespace sluice::http::detail {

struct routed {
  std::string method;  ///< Empty for any.

  /// Empty unless it has parameters.
  std::string pattern;
  route_form form;
};

/// The routes with parameters whose patterns begin with the same segments.
struct route_node {
  std::vector<routed> here;
  path_map<route_node> fixed;         ///< By their segments, decoded.
  std::vector<route_node> parameter;  ///< One at most.
  std::vector<routed> rest;
};

struct route_table {
  void add(std::string_view method, std::string_view pattern, route_form form);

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

/// The same routes, kept by a new count. Its copies then write to no memory that other loops use.
inline std::shared_ptr<const route_table> with_own_count(const std::shared_ptr<const route_table>& routes) {
  return {make_pooled_shared<std::shared_ptr<const route_table>>(routes), routes.get()};
}

}  // namespace sluice::http::detail
