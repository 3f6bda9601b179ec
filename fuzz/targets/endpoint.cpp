// Hosts and ports: what is printed reads back the same, and a name holds nothing that could break a query.

#include <sluice/transport/endpoint.hpp>

#include "harness.hpp"

namespace sluice::fuzz::endpoint_fuzz {
namespace {

const target endpoint_target([](input& in) {
  const auto port = in.ConsumeIntegral<std::uint16_t>();
  const std::string text = in.ConsumeRemainingBytesAsString();
  if (text.contains('%')) return;  // A zone would ask the kernel for an interface.

  const result<endpoint> with_port = endpoint::parse(text, port);
  check(!with_port || with_port->has_name() || with_port->literal().is_ip());
  for (const result<endpoint>& parsed : {endpoint::parse(text), with_port}) {
    if (!parsed) {
      check(parsed.error() == std::errc::invalid_argument);
      continue;
    }
    check(endpoint::parse(parsed->to_string()) == *parsed);
    check(parsed->name().size() <= 254 && !parsed->name().contains(".."));
    check(parsed->name().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string::npos);
  }
});

}  // namespace
}  // namespace sluice::fuzz::endpoint_fuzz
