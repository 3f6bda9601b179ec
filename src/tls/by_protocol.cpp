#include <sluice/tls/by_protocol.hpp>

#include <sluice/tls/errors.hpp>

namespace sluice::tls {

void by_protocol::on_active(context& ctx) {
  const std::optional<session> settled = ctx.channel().get(negotiated);
  build(ctx, settled ? settled->protocol : "");
}

void by_protocol::build(context& ctx, std::string_view protocol) {
  const auto chosen = builders_.find(protocol);
  if (chosen == builders_.end()) {
    throw error(
        errc::protocol, "choose a pipeline",
        protocol.empty() ? "the peer named no protocol" : "there is none for " + std::string(protocol));
  }
  chosen->second(ctx.pipeline());
  ctx.pipeline().remove(ctx);
}

}  // namespace sluice::tls
