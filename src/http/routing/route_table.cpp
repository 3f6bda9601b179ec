#include "http/routing/route_table.hpp"

#include <algorithm>
#include <set>

#include <sluice/http/percent_encoding.hpp>
#include <sluice/http/status.hpp>

#include "http/routing/path_segments.hpp"

namespace sluice::http::detail {
namespace {

[[gnu::noinline]] const route_node* fixed_child_for_escaped(const route_node& parent,
                                                            std::string_view segment) {
  return parent.fixed.find(decoded_segment(segment));
}

/// Offers `choose` the routes of each pattern that fits the path, the most exact first, until it returns one.
template <class Choose>
const routed* search(const route_node& node, std::string_view path, bool is_escaped, const Choose& choose) {
  if (path.empty()) return choose(node.here);
  const std::string_view segment = take_segment(path);
  const routed* found = nullptr;
  if (const route_node* next =
          is_escaped ? fixed_child_for_escaped(node, segment) : node.fixed.find(segment)) {
    found = search(*next, path, is_escaped, choose);
  }
  if (found == nullptr && !node.parameter.empty() && !segment.empty())
    found = search(node.parameter.front(), path, is_escaped, choose);
  return found != nullptr ? found : choose(node.rest);
}

/// For a path that has escapes, or that only a pattern with parameters may fit.
template <class Choose>
[[gnu::noinline]] const routed* search_further(const route_table& table, std::string_view path,
                                               const Choose& choose) {
  const bool is_escaped = has_escapes(path);
  if (is_escaped) {
    const auto* const exact = table.exact.find(canonical_path(path));
    if (const routed* found = exact != nullptr ? choose(*exact) : nullptr) return found;
  }
  return search(table.paths, path, is_escaped, choose);
}

template <class Choose>
const routed* search(const route_table& table, const request_head& head, const Choose& choose) {
  const std::string_view path = head.path();
  if (path.empty()) return choose(table.pathless);
  const auto* const exact = table.exact.find(path);
  const routed* found = exact != nullptr ? choose(*exact) : nullptr;
  return found != nullptr ? found : search_further(table, path, choose);
}

const char* objection_to_parameters(std::string_view pattern) {
  for (std::set<std::string_view> names; pattern.starts_with('/');) {
    const std::string_view segment = take_segment(pattern);
    if (!segment.starts_with(':') && !segment.starts_with('*')) continue;
    if (!names.insert(segment.substr(1)).second) return "two parameters have one name";
    if (segment.starts_with('*') && !pattern.empty()) return "nothing can follow a *name";
  }
  return nullptr;
}

/// Makes the nodes that the pattern needs.
std::vector<routed>& routes_at(route_node& node, std::string_view pattern) {
  if (pattern.empty()) return node.here;
  const std::string_view segment = take_segment(pattern);
  if (segment.starts_with('*')) return node.rest;
  if (segment.starts_with(':')) {
    node.parameter.resize(1);
    return routes_at(node.parameter.front(), pattern);
  }
  return routes_at(node.fixed[decoded_segment(segment)], pattern);
}

const routed* with_method(const std::vector<routed>& routes, std::string_view method) noexcept {
  for (const routed& each : routes) {
    if (is_same_text(each.method, method)) return &each;
  }
  return nullptr;
}

}  // namespace

void route_table::add(std::string_view method, std::string_view pattern, route_form form) {
  const auto bad = [&](std::string_view cause) {
    return error(std::errc::invalid_argument,
                 "add the route " + std::string(method) + " " + std::string(pattern), cause);
  };
  if (pattern != "*" && (!pattern.starts_with('/') || pattern.contains('?')))
    throw bad("its pattern must start with / and have no query");
  if (pattern.contains("/{")) throw bad("write a parameter as :name");
  if (!percent_decode(pattern)) throw bad("write a % as %25");
  if (const char* const objection = objection_to_parameters(pattern)) throw bad(objection);
  const bool has_parameters = pattern.contains("/:") || pattern.contains("/*");
  std::vector<routed>* routes = &pathless;
  if (pattern != "*") routes = has_parameters ? &routes_at(paths, pattern) : &exact[canonical_path(pattern)];
  if (with_method(*routes, method) != nullptr) throw bad("there is one for those paths already");
  routes->push_back({.method = std::string(method),
                     .pattern = std::string(has_parameters ? pattern : ""),
                     .form = std::move(form)});
}

[[gnu::flatten]] const routed* route_table::find(const request_head& head) const {
  return search(*this, head, [method = head.method()](const std::vector<routed>& routes) {
    const routed* found = with_method(routes, method);
    if (found == nullptr && method == "HEAD") found = with_method(routes, "GET");
    return found != nullptr ? found : with_method(routes, "");
  });
}

std::optional<response> route_table::answer_other_method(const request_head& head) const {
  std::set<std::string_view> methods;
  search(*this, head, [&](const std::vector<routed>& routes) -> const routed* {
    for (const routed& each : routes) methods.insert(each.method);
    return nullptr;
  });
  if (methods.empty()) return std::nullopt;
  if (methods.contains("GET")) methods.insert("HEAD");
  std::string allowed;
  for (const std::string_view each : methods) allowed.append(allowed.empty() ? "" : ", ").append(each);
  return (head.method() == "OPTIONS" ? response(204) : response::for_error(status_error(405)))
      .with("Allow", allowed);
}

}  // namespace sluice::http::detail
