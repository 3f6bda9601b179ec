#include "http/client/request_fields.hpp"

#include <algorithm>

#include <sluice/base/error.hpp>
#include <sluice/base/text.hpp>

namespace sluice::http::detail {

headers with_host(std::string_view authority, const headers& given) {
  if (given.contains("Host")) return given;
  headers fields;
  fields.add("Host", authority);
  for (const field each : given) fields.add(each.name, each.value);
  return fields;
}

std::string basic_credentials(const std::string& user, const std::string& password) {
  const auto refuse = [](std::string_view cause) {
    throw error(std::errc::invalid_argument, "use basic authentication", cause);
  };
  const std::string both = user + ':' + password;
  if (user.contains(':')) refuse("a user's name cannot hold a colon");
  if (std::ranges::any_of(both, [](unsigned char each) { return each < ' ' || each == 127; }))
    refuse("a user's name or password cannot hold a control character");
  return "Basic " + to_base64(both);
}

}  // namespace sluice::http::detail
