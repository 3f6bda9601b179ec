// The channels of HTTP/1.1: whole connections, from a pool.

#include <sluice/bootstrap/pool.hpp>
#include <sluice/http/versions.hpp>
#include <sluice/tls/codec.hpp>

#include "http/client/connection_loan.hpp"
#include "http/client/lazy_tls_context.hpp"

namespace sluice::http::detail {
namespace {

class connection_supplier final : public channel_supplier {
 public:
  connection_supplier(const client_bootstrap& bootstrap, const connection_options& options,
                      other_version other)
      : loops_(bootstrap.loops()),
        group_(dynamic_cast<loop_group*>(&loops_)),
        loop_count_(group_ != nullptr ? group_->size() : 1),
        follows_caller_(options.pool.per_loop),
        tls_(options.tls),
        pool_(bootstrap, options_for_pool(bootstrap, options.pool),
              hooks_for_pool(options.codec, std::move(other), tls_.made())) {}

  /// By the host and not the origin, so that a redirect to `https` finds that origin's connections.
  event_loop& loop_for(const url& destination) override {
    if (loop_count_ == 1) return static_cast<event_loop&>(group_ != nullptr ? (*group_)[0] : loops_.next());
    event_loop* const own = event_loop::current();
    if (follows_caller_ && own != nullptr && own->parent() == group_) return *own;
    return (*group_)[std::hash<std::string_view>()(destination.host()) % loop_count_];
  }

  std::size_t loop_count() const noexcept override { return loop_count_; }

  future<std::unique_ptr<channel_loan>> acquire(const url& destination, event_loop& loop,
                                                demand wanted) override {
    if (destination.is_secure()) tls_.begin();
    if (wanted == demand::fresh) return acquire_fresh(pool_, destination.origin(), loop.now());
    return pool_.acquire(destination.origin())
        .then_at_once(
            [asked_at = loop.now()](lease<kept_connection> leased) -> std::unique_ptr<channel_loan> {
              return std::make_unique<connection_loan>(std::move(leased), asked_at);
            });
  }

 private:
  using connection_pool = keyed_pool<kept_connection>;

  /// The pool lends the youngest first, so where one was stale, those that were idle beside it are too.
  static future<std::unique_ptr<channel_loan>> acquire_fresh(const connection_pool& from,
                                                             const std::string& origin, time_point asked_at) {
    return from.acquire(origin).then([from, origin, asked_at](lease<kept_connection> leased) {
      auto loan = std::make_unique<connection_loan>(std::move(leased), asked_at);
      if (!loan->discard_if_idle_at(asked_at))
        return completed_future<std::unique_ptr<channel_loan>>(std::move(loan));
      loan.reset();
      return acquire_fresh(from, origin, asked_at);
    });
  }

  static pool_options options_for_pool(const client_bootstrap& bootstrap, pool_options options) {
    options.per_loop = true;  // `loop_for` has chosen already.
    options.acquire_timeout = longest_wait(bootstrap, options);
    return options;
  }

  /// They hold only the context's future, since the thread that makes it must never be its own last owner.
  static pool_hooks<kept_connection> hooks_for_pool(const client_codec_options& for_codec,
                                                    other_version other,
                                                    const future<tls::client_context>& secure) {
    other.protocols.emplace_back("http/1.1");
    const auto make_session = [for_codec, other, secure](pipeline& handlers, const std::string& origin) {
      const url server = *url::parse(origin);
      if (server.is_secure()) {
        tls::codec encrypting(secure.get(), server.host());
        encrypting.offer(other.protocols);
        handlers.add(std::move(encrypting));
      }
      auto keeper = std::make_shared<connection_keeper>();
      if (other.claim)
        keeper->claim = [claim = other.claim, server](pipeline& active) { return claim(active, server); };
      keeper->codec = std::make_shared<client_codec>(for_codec);
      handlers.add(keeper);
      return keeper;
    };
    const auto connect = [secure](const client_bootstrap& bootstrap, const std::string& origin) {
      const url server = *url::parse(origin);
      if (!server.is_secure()) return bootstrap.connect(server.destination());
      return secure.then([bootstrap, server](const tls::client_context& /*made*/) {
        return bootstrap.connect(server.destination());
      });
    };
    return {.make_session = make_session, .connect = connect};
  }

  scheduler& loops_;
  loop_group* const group_;  // Null for a lone loop.
  const std::size_t loop_count_;
  const bool follows_caller_;
  lazy_tls_context tls_;
  const connection_pool pool_;
};

}  // namespace
}  // namespace sluice::http::detail

namespace sluice::http {

std::shared_ptr<channel_supplier> pooled_connections(const client_bootstrap& bootstrap,
                                                     const connection_options& options, other_version other) {
  return std::make_shared<detail::connection_supplier>(bootstrap, options, std::move(other));
}

}  // namespace sluice::http
