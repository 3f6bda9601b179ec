#include "http/routing/route_table.hpp"

#include <algorithm>
#include <set>

#include <sluice/http/percent_encoding.hpp>
#include <sluice/http/status.hpp>

#include "http/formats/scan.hpp"
#include "http/messages/own_answers.hpp"

namespace sluice::http {
namespace {

using detail::route_node;
using detail::routed;

/// Takes the next segment of a path that starts with a slash. Most are too short to be worth a call.
[[gnu::always_inline]] inline std::string_view take_segment(std::string_view& path) noexcept {
  std::size_t end = 1;
  while (end < path.size() && path[end] != '/') ++end;
  const std::string_view segment(path.data() + 1, end - 1);
  path.remove_prefix(end);
  return segment;
}

[[gnu::always_inline]] inline bool has_escapes(std::string_view text) noexcept {
  return detail::has_any(text, detail::is_byte<'%'>);
}

std::string decoded_segment(std::string_view text) {
  if (!has_escapes(text)) return std::string(text);
  result<std::string> plain = percent_decode(text);
  if (!plain) throw status_error(400, "the path has a % without two hexadecimal digits");
  return std::move(*plain);
}

/// Only the escapes that keep a character from being special stay.
std::string canonical_path(std::string_view path) {
  constexpr character_set plain_characters = character_set::range(0, 0xff) - "%/";
  std::string canonical;
  while (!path.empty())
    canonical += '/' + percent_encode(decoded_segment(take_segment(path)), plain_characters);
  return canonical;
}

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
[[gnu::noinline]] const routed* search_further(const detail::route_table& table, std::string_view path,
                                               const Choose& choose) {
  const bool is_escaped = has_escapes(path);
  if (is_escaped) {
    const auto* const exact = table.exact.find(canonical_path(path));
    if (const routed* found = exact != nullptr ? choose(*exact) : nullptr) return found;
  }
  return search(table.paths, path, is_escaped, choose);
}

template <class Choose>
const routed* search(const detail::route_table& table, const request_head& head, const Choose& choose) {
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
    if (detail::is_same_text(each.method, method)) return &each;
  }
  return nullptr;
}

}  // namespace

namespace detail {

void decode_needless_escapes(request_head& head) {
  const std::string_view path = head.path();
  if (!has_escapes(path)) return;
  decoded_segment(path);  // Or "%%36%31" would become an escape.
  const std::string_view target = head.target();
  const auto path_start = static_cast<std::size_t>(path.data() - target.data());
  std::string plain(target.substr(0, path_start));
  for (std::size_t at = 0; at < path.size(); ++at) {
    const char meant = path[at] == '%' ? decoded_segment(path.substr(at, 3)).front() : '%';
    const bool is_needless = unreserved_characters.contains(meant);
    plain += is_needless ? meant : path[at];
    if (is_needless) at += 2;
  }
  head.set_target(plain.append(target.substr(path_start + path.size())));
}

void route_table::add(std::string_view method, std::string_view pattern, route answer) {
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
                     .answer = std::move(answer)});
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
  return (head.method() == "OPTIONS" ? response(204) : answer_for(status_error(405))).with("Allow", allowed);
}

}  // namespace detail

std::string request::parameter(std::string_view name) const {
  std::string_view actual = path();
  for (std::string_view pattern = pattern_.view(); !pattern.empty() && !actual.empty();) {
    const std::string_view wanted = take_segment(pattern);
    const bool has_name = !wanted.empty() && detail::is_same_text(wanted.substr(1), name);
    if (has_name && wanted.front() == '*') return decoded_segment(actual.substr(1));
    const std::string_view segment = take_segment(actual);
    if (has_name && wanted.front() == ':') return decoded_segment(segment);
  }
  throw error(std::errc::invalid_argument, "get the parameter '" + std::string(name) + "'",
              "the route's pattern has none of that name");
}

}  // namespace sluice::http
