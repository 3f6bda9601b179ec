#pragma once

#include <sluice/channel/context.hpp>
#include <sluice/mqtt/prepared.hpp>

#include "mqtt/fields.hpp"

namespace sluice::mqtt::detail {

struct publish_parts;

/// Writes PUBLISH packets to one peer. Small ones touch no heap and no pool, and large payloads go by
/// reference.
class publish_writer {
 public:
  publish_writer(version spoken, std::size_t max_packet) noexcept
      : spoken_(spoken), max_packet_(max_packet) {}

  /// The message must have been checked.
  void write(context& ctx, const publish& message) const;
  void write(context& ctx, const prepared& message) const;

 private:
  void write_parts(context& ctx, const publish_parts& all, const bytes& ends_in_payload) const;

  version spoken_;
  std::size_t max_packet_;
};

}  // namespace sluice::mqtt::detail
