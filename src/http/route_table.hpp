#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <sluice/http/router.hpp>

namespace sluice::http::detail {

struct routed {
  std::string method;  ///< Empty for any.

  /// Empty unless it has parameters.
  std::string pattern;
  route answer;
};

/// The routes with parameters whose patterns begin with the same segments.
struct route_node {
  std::string segment;
  std::vector<routed> here = {};
  std::vector<route_node> fixed = {};      ///< Sorted.
  std::vector<route_node> parameter = {};  ///< One at most.
  std::vector<routed> rest = {};
};

/// Turns "/%61dmin" into "/admin", so that a check of the path cannot be passed by another spelling of a
/// route.
void decode_needless_escapes(request_head& head);

struct path_hash {
  using is_transparent = void;

  /// Not `noexcept`, so that the table keeps its hashes.
  std::size_t operator()(std::string_view path) const { return std::hash<std::string_view>()(path); }
};

struct route_table {
  void add(std::string_view method, std::string_view pattern, route answer);

  /// Null if there is none. A path with a bad escape throws a `status_error`.
  const routed* find(const request_head& head) const;

  /// For a head that has no route: says which methods its path has, if any.
  std::optional<response> answer_other_method(const request_head& head) const;

  router_options options;

  /// Those without parameters, by their `canonical_path`.
  std::unordered_map<std::string, std::vector<routed>, path_hash, std::equal_to<>> exact;
  route_node paths;
  std::vector<routed> pathless;
  std::optional<routed> otherwise;
  std::vector<std::function<std::optional<response>(request_head&)>> checks;
  std::vector<std::function<void(const request_head&, response_head&)>> changes;
};

}  // namespace sluice::http::detail
