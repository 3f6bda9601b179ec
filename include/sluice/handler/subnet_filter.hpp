#pragma once

#include <memory>
#include <vector>

#include <sluice/base/subnet.hpp>
#include <sluice/channel/handler.hpp>
#include <sluice/transport/datagram.hpp>
#include <sluice/transport/incoming.hpp>

namespace sluice {

/// A handler for a listener's pipeline, which closes connections from the wrong addresses before they get a
/// channel. In a datagram socket's pipeline it drops their datagrams.
///
/// In a connection's own pipeline it is a handshake, which decides when it becomes active. So behind a
/// proxy's header it sees the real client. It then removes itself, or resets the connection before any later
/// handler is active, and drops what was written.
///
/// The narrowest subnet that holds an address decides, in whatever order the rules were given. A subnet that
/// is both allowed and denied is denied. Copies are cheap.
class subnet_filter final : public reader<incoming, datagram, bytes>, public writer<output_mark> {
 public:
  /// Denies all others, so an empty list admits nobody.
  static subnet_filter only(const std::vector<subnet>& allowed);

  /// Allows all others.
  static subnet_filter all_but(const std::vector<subnet>& denied);

  /// These two make an exception to the list.
  subnet_filter& allow(const subnet& range) { return add_rule(range, true); }
  subnet_filter& deny(const subnet& range) { return add_rule(range, false); }

  /// Never an empty address, which a peer that has gone can have.
  bool admits(const address& remote) const;

  void on_added(context& ctx) override;
  void on_active(context& ctx) override;
  void on_read(context& ctx, incoming connection) override;
  void on_read(context& ctx, datagram received) override;
  void on_read(context& ctx, bytes input) override;
  void on_write(context& ctx, output_mark mark) override;
  void on_removed(context& ctx) override;

 private:
  struct rules;

  subnet_filter(const std::vector<subnet>& listed, bool admits_listed);
  subnet_filter& add_rule(const subnet& range, bool admits);

  std::shared_ptr<rules> rules_;
};

}  // namespace sluice
