#include <sluice/handler/subnet_filter.hpp>

#include <map>
#include <set>

#include <sluice/base/log.hpp>
#include <sluice/channel/pipeline.hpp>

namespace sluice {
namespace {

/// A close that waits for a filter's verdict. The channel keeps it, because pipelines may share one filter.
struct waiting_close {
  const context* at;
  output_mark mark;
};
const attribute<std::shared_ptr<waiting_close>> close_before_verdict;

/// A listener has none, and neither has a socket for any peer's datagrams.
bool has_one_peer(const context& ctx) { return ctx.channel().remote_address() != address(); }

void log_denial(const address& remote) {
  log(log_level::debug, "refused " + remote.to_string() + ": its subnet is denied");
}

void deny_connection(context& ctx) {
  log_denial(ctx.channel().remote_address());
  ctx.begin_handshake();  // It never ends, so the later handlers never become active.
  ctx.abort();
}

}  // namespace

struct subnet_filter::rules {
  void add(const subnet& range, bool admits) {
    verdicts.try_emplace(range, true).first->second &= admits;
    prefix_lengths.insert(range.prefix_length());
  }

  std::map<subnet, bool> verdicts;
  std::set<unsigned, std::greater<>> prefix_lengths;  // So that a long list costs only a few look-ups.
  bool admits_others = false;
};

subnet_filter::subnet_filter(const std::vector<subnet>& listed, bool admits_listed)
    : rules_(std::make_shared<rules>()) {
  rules_->admits_others = !admits_listed;
  for (const subnet& range : listed) rules_->add(range, admits_listed);
}

subnet_filter subnet_filter::only(const std::vector<subnet>& allowed) { return {allowed, true}; }
subnet_filter subnet_filter::all_but(const std::vector<subnet>& denied) { return {denied, false}; }

subnet_filter& subnet_filter::add_rule(const subnet& range, bool admits) {
  // Copies keep the old rules. Dropping a share also orders this after the reads of copies that have gone.
  if (std::shared_ptr<rules>(rules_).use_count() > 2) rules_ = std::make_shared<rules>(*rules_);
  rules_->add(range, admits);
  return *this;
}

bool subnet_filter::admits(const address& remote) const {
  // The system names no address for a peer that has gone already, which may be one that is denied.
  if (remote.kind() == address::family::none) return false;
  for (const unsigned length : rules_->prefix_lengths) {
    if (!remote.is_ip() || length > 8 * remote.ip().size()) continue;
    const auto rule = rules_->verdicts.find(subnet(remote, length));
    if (rule != rules_->verdicts.end()) return rule->second;
  }
  return rules_->admits_others;
}

/// Of a channel that is closed early, only the handlers up to a handshake still become active.
void subnet_filter::on_added(context& ctx) {
  if (has_one_peer(ctx)) ctx.begin_handshake();
}

void subnet_filter::on_active(context& ctx) {
  if (!has_one_peer(ctx)) return;
  admits(ctx.channel().remote_address()) ? (void)ctx.pipeline().remove(ctx) : deny_connection(ctx);
}

void subnet_filter::on_write(context& ctx, output_mark mark) {
  const bool needs_verdict = mark.ends_input() && has_one_peer(ctx) && ctx.channel().queued_bytes() != 0;
  if (!needs_verdict) return ctx.pass_mark(std::move(mark));
  ctx.channel().set(close_before_verdict, std::make_shared<waiting_close>(&ctx, std::move(mark)));
}

void subnet_filter::on_removed(context& ctx) {
  const auto close = ctx.channel().get(close_before_verdict).value_or(nullptr);
  if (!close || close->at != &ctx || ctx.channel().state() == channel_state::closed) return;
  ctx.channel().set(close_before_verdict, nullptr);
  ctx.pass_mark(std::move(close->mark));
}

void subnet_filter::on_read(context& ctx, incoming connection) {
  admits(connection.remote) ? ctx.pass(std::move(connection)) : log_denial(connection.remote);
}

void subnet_filter::on_read(context& ctx, datagram received) {
  if (admits(received.peer)) ctx.pass(std::move(received));
}

/// It is a connection after all, and one that had no address to admit.
void subnet_filter::on_read(context& ctx, bytes /*input*/) { deny_connection(ctx); }

}  // namespace sluice
