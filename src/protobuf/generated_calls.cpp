#include <sluice/protobuf/detail/generated_calls.hpp>

#include <string>

namespace sluice::protobuf::detail {
namespace {

std::string doing(std::string_view verb, std::string_view type) {
  return std::string(verb).append(" a ").append(type);
}

}  // namespace

error too_long(std::string_view verb, std::string_view type, std::size_t limit) {
  return {errc::too_long, doing(verb, type), "it is longer than " + std::to_string(limit) + " bytes"};
}

error incomplete(std::string_view verb, std::string_view type, std::string_view missing) {
  constexpr std::size_t most_named = 200;  // Each element of a repeated field can add a name.
  return {errc::malformed, doing(verb, type),
          "it lacks required fields: " + std::string(missing.substr(0, most_named)) +
              (missing.size() > most_named ? "..." : "")};
}

error unparsable(std::string_view type, std::size_t max_depth) {
  return {errc::malformed, doing("read", type),
          "it does not parse, or is nested more than " + std::to_string(max_depth) + " deep"};
}

}  // namespace sluice::protobuf::detail
