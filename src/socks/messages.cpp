#include <sluice/socks/messages.hpp>

#include <utility>

#include <sluice/transport/resolver.hpp>

namespace sluice::socks {
namespace {

struct meaning {
  reply_code code;
  std::errc cause;
  std::string_view text = {};
};

/// It is read both ways. A code's first row is what a client makes of it.
constexpr auto meanings = std::to_array<meaning>({
    {reply_code::general_failure, std::errc::connection_aborted, "a general failure"},
    {reply_code::not_allowed, std::errc::operation_not_permitted, "that its rules forbid this"},
    {reply_code::not_allowed, std::errc::permission_denied},
    {reply_code::network_unreachable, std::errc::network_unreachable, "that the network is unreachable"},
    {reply_code::network_unreachable, std::errc::network_down},
    {reply_code::network_unreachable, std::errc::address_not_available},  // As on a host without IPv6.
    {reply_code::host_unreachable, std::errc::host_unreachable, "that the host is unreachable"},
    {reply_code::host_unreachable, no_such_name},
    {reply_code::host_unreachable,
     std::errc::resource_unavailable_try_again},  // The name servers have failed.
    {reply_code::connection_refused, std::errc::connection_refused, "that the connection was refused"},
    {reply_code::ttl_expired, std::errc::timed_out, "that its time or the TTL has run out"},
    {reply_code::command_not_supported, std::errc::operation_not_supported, "that it lacks this command"},
    {reply_code::address_type_not_supported, std::errc::address_family_not_supported,
     "that it lacks this type of address"},
});

}  // namespace

reply reply::to_connect(const result<channel>& outcome) {
  if (outcome) {
    const address from = outcome->local_address();
    return from.is_ip() ? reply{.bound = endpoint(from)} : reply();
  }
  const auto* const known =
      std::ranges::find_if(meanings, [&](const meaning& each) { return outcome.error() == each.cause; });
  return {.code = known != meanings.end() ? known->code : reply_code::general_failure};
}

error reply_error(reply_code code) {
  const auto* const known = std::ranges::find(meanings, code, &meaning::code);
  if (known != meanings.end()) return {known->cause, "", "the proxy reports " + std::string(known->text)};
  return {std::errc::connection_aborted, "",
          "the proxy reports the unknown code " + std::to_string(std::to_underlying(code))};
}

}  // namespace sluice::socks
