#pragma once

#include <string>

#include <sluice/channel/pipeline.hpp>
#include <sluice/proxy_protocol/header.hpp>

namespace sluice::proxy_protocol {

/// Writes a header as it is added, and removes itself. Add it first to a client's pipeline, also before TLS.
class sender final : public handler {
 public:
  /// Throws what `serialize` throws.
  explicit sender(const header& sent) : serialized_(serialize(sent).to_string()) {}

  void on_added(context& ctx) override {
    ctx.write(serialized_);
    ctx.pipeline().remove(ctx);
  }

 private:
  std::string serialized_;
};

}  // namespace sluice::proxy_protocol
