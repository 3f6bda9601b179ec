#pragma once

#include <map>
#include <set>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/subnet.hpp>
#include <sluice/transport/datagram.hpp>
#include <sluice/transport/incoming.hpp>

namespace sluice {

/// A handler for a listener's pipeline, which closes connections from the wrong addresses before they get a
/// channel. In a datagram socket's pipeline it drops their datagrams.
///
/// The narrowest subnet that holds an address decides, in whatever order the rules were given. A subnet that
/// is both allowed and denied is denied.
class subnet_filter final : public reader<incoming, datagram> {
 public:
  /// Denies all others, so an empty list admits nobody.
  static subnet_filter only(const std::vector<subnet>& allowed);

  /// Allows all others.
  static subnet_filter all_but(const std::vector<subnet>& denied);

  // Exceptions to those.
  subnet_filter& allow(const subnet& range) { return add_rule(range, true); }
  subnet_filter& deny(const subnet& range) { return add_rule(range, false); }

  bool admits(const address& remote) const;

  void on_read(context& ctx, incoming connection) override;
  void on_read(context& ctx, datagram received) override;

 private:
  subnet_filter(const std::vector<subnet>& listed, bool admits_listed);
  subnet_filter& add_rule(const subnet& range, bool admits);

  std::map<subnet, bool> rules_;
  std::set<unsigned, std::greater<>> prefix_lengths_;  // So that a long list costs only a few look-ups.
  bool admits_others_;
};

}  // namespace sluice
