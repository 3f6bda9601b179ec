#pragma once

#include <functional>
#include <map>
#include <string>

#include <sluice/channel/pipeline.hpp>
#include <sluice/tls/session.hpp>

namespace sluice::tls {

/// Builds the rest of the pipeline for the protocol that ALPN has chosen, and leaves. Add it last.
///
/// The name "" stands for a peer that has named none, or that speaks plain text. Without a builder for what
/// was chosen, the channel fails.
class by_protocol final : public observer<session> {
 public:
  explicit by_protocol(std::map<std::string, pipeline_builder, std::less<>> builders)
      : builders_(std::move(builders)) {}

  void on_event(context& ctx, const session& settled) override { build(ctx, settled.protocol); }
  void on_active(context& ctx) override;

 private:
  void build(context& ctx, std::string_view protocol);

  std::map<std::string, pipeline_builder, std::less<>> builders_;
};

}  // namespace sluice::tls
