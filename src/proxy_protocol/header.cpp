#include <sluice/proxy_protocol/header.hpp>

#include "proxy_protocol/formats.hpp"

namespace sluice::proxy_protocol {
namespace {

bool may_start_with(std::string_view input, std::string_view signature) {
  return signature.starts_with(input.substr(0, signature.size()));
}

bool has_fields(const header& sent) {
  return sent != header{.version = sent.version,
                        .source = sent.source,
                        .destination = sent.destination,
                        .is_local = sent.is_local,
                        .is_datagram = sent.is_datagram};
}

}  // namespace

decoded<header> decode(bytes& input, std::size_t max_length) try {
  const bool is_text = may_start_with(input.view(), detail::v1::signature);
  if (!is_text && !may_start_with(input.view(), detail::v2::signature)) {
    return detail::malformed("the input starts with something else");
  }
  const std::size_t size = is_text ? detail::v1::measure(input.view()) : detail::v2::measure(input);
  if (size > max_length) {
    return error(errc::too_long, detail::reading,
                 "it is longer than " + std::to_string(max_length) + " bytes");
  }
  if (size == 0 || size > input.size()) return need_more;
  header whole =
      is_text ? detail::v1::parse(input.view().substr(0, size)) : detail::v2::parse(input.slice(0, size));
  input.skip(size);
  return whole;
} catch (const error& failure) {
  return failure;
}

bytes serialize(const header& sent) {
  if (sent.is_local && sent != header{.version = sent.version, .is_local = true}) {
    throw detail::unwritable("a local one holds nothing else");
  }
  if (sent.has_addresses() != (sent.destination.kind() != address::family::none)) {
    throw detail::unwritable("it needs both a source and a destination, or neither");
  }
  if (sent.version != version::v1) return detail::v2::serialize(sent);
  if (has_fields(sent)) throw detail::unwritable("version 1 carries only addresses");
  return detail::v1::serialize(sent);
}

}  // namespace sluice::proxy_protocol
