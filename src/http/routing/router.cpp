#include <sluice/http/router.hpp>

#include <algorithm>

#include <sluice/http/field_syntax.hpp>

#include "http/routing/route_table.hpp"

namespace sluice::http {

router::router(const router_options& options) : table_(std::make_shared<detail::route_table>()) {
  table_->options = options;
}

detail::route_table& router::own_table() {
  if (table_.use_count() != 1) table_ = std::make_shared<detail::route_table>(*table_);
  return *table_;
}

router& router::on(std::string_view method, std::string_view pattern, route answer) {
  // Methods are case-sensitive, so "get" would be one that no client uses.
  if (!is_token(method) ||
      std::ranges::any_of(method, [](char each) { return each >= 'a' && each <= 'z'; })) {
    throw error(std::errc::invalid_argument, "add a route for '" + std::string(method) + "'",
                "a method is one word in capitals");
  }
  own_table().add(method, pattern, std::move(answer.form_));
  return *this;
}

router& router::any(std::string_view pattern, route answer) {
  own_table().add("", pattern, std::move(answer.form_));
  return *this;
}

router& router::otherwise(route answer) {
  own_table().otherwise = {.method = {}, .pattern = {}, .form = std::move(answer.form_)};
  return *this;
}

router& router::before(std::function<std::optional<response>(request_head&)> check) {
  own_table().checks.push_back(std::move(check));
  return *this;
}

router& router::after(std::function<void(const request_head&, response_head&)> change) {
  own_table().changes.push_back(std::move(change));
  return *this;
}

}  // namespace sluice::http
