// The channels of HTTP/1.1: whole connections, from a pool.

#include <atomic>

#include <sluice/bootstrap/pool.hpp>
#include <sluice/http/client_channels.hpp>
#include <sluice/tls/codec.hpp>

#include "http/client/client_attempt.hpp"

namespace sluice::http::detail {
namespace {

/// Stays behind a connection's codec, and ends it quietly for whatever happens between exchanges.
struct connection_keeper final : handler {
  void on_active(context& ctx) override {
    idle_since = ctx.loop().now();
    if (const auto offer = std::exchange(claim, nullptr); offer && offer(ctx.pipeline())) {
      is_claimed = true;
      return (void)ctx.pipeline().remove(ctx);
    }
    ctx.pipeline().add_before(ctx, codec);
  }
  void on_error(context& ctx, const error& failure) override {
    is_lent ? ctx.pass_error(failure) : ctx.fail(failure);
  }

  std::function<bool(pipeline&)> claim;
  std::shared_ptr<client_codec> codec;
  time_point idle_since;
  bool is_claimed = false;
  bool is_lent = false;
  bool was_used = false;
};

using kept_connection = std::shared_ptr<connection_keeper>;

class connection_loan final : public channel_loan, public pooled {
 public:
  connection_loan(lease<kept_connection> leased, time_point asked_at)
      : leased_(std::move(leased)),
        connection_(leased_.channel()),
        keeper_(leased_.session()),
        may_be_stale_(keeper_->was_used || keeper_->idle_since < asked_at) {}

  ~connection_loan() override {
    if (!leased_) return;
    if (keeper_->is_claimed) connection_.close();
    std::exchange(keeper_->is_lent, false) ? connection_.abort() : leased_.release();
  }

  /// Closes the connection if it was idle at that time already.
  bool discard_if_idle_at(time_point when) {
    const bool is_old = keeper_->idle_since < when;
    if (is_old) connection_.close();
    return is_old;
  }

  channel begin() override {
    keeper_->is_lent = true;
    return connection_;
  }

  channel claimed() const override { return keeper_->is_claimed ? connection_ : channel(); }

  void give_back() override {
    keeper_->is_lent = false;
    keeper_->was_used = true;
    keeper_->idle_since = connection_.loop().now();
    if (!keeper_->codec->is_reusable()) connection_.close();
    leased_.release();
  }

  request_fate fate_after(const error& failure) const override {
    const bool is_stale =
        may_be_stale_ && is_loss_of_connection(failure) && !keeper_->codec->has_response_begun();
    return is_stale ? request_fate::stale_connection : request_fate::unknown;
  }

 private:
  lease<kept_connection> leased_;
  const channel connection_;
  const kept_connection keeper_;
  const bool may_be_stale_;
};

/// A TLS context that is made when it is first needed, and off the loops, since that reads many files.
class lazy_tls_context {
 public:
  explicit lazy_tls_context(const std::optional<tls::client_context>& given) : is_begun_(given.has_value()) {
    if (given) making_.set_value(*given);
  }

  /// It completes only after `begin`.
  const future<tls::client_context>& made() const noexcept { return made_; }

  void begin() {
    if (is_begun_.load(std::memory_order_relaxed) || is_begun_.exchange(true)) return;
    task_function make = [making = std::move(making_)]() mutable {
      making.set_from([] { return tls::client_context(tls::client_options()); });
    };
    maker_.emplace(loop_options{.name = "trust"}).execute(std::move(make));
    maker_->shutdown();
  }

 private:
  promise<tls::client_context> making_{nullptr};
  const future<tls::client_context> made_ = making_.get_future();
  std::atomic<bool> is_begun_;
  std::optional<worker> maker_;
};

class connection_supplier final : public channel_supplier {
 public:
  connection_supplier(client_bootstrap bootstrap, const connection_options& options, other_version other)
      : loops_(bootstrap.loops()),
        group_(dynamic_cast<loop_group*>(&loops_)),
        loop_count_(group_ != nullptr ? group_->size() : 1),
        follows_caller_(options.pool.per_loop),
        tls_(options.tls),
        pool_(bootstrap.connect_timeout(options.connect_timeout), options_for_pool(options),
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

  static pool_options options_for_pool(const connection_options& given) {
    pool_options options = given.pool;
    options.per_loop = true;  // `loop_for` has chosen already.
    options.acquire_timeout =
        deadline_after(time_point(options.acquire_timeout), given.connect_timeout).time_since_epoch();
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

std::shared_ptr<channel_supplier> pooled_connections(client_bootstrap bootstrap,
                                                     const connection_options& options, other_version other) {
  return std::make_shared<detail::connection_supplier>(std::move(bootstrap), options, std::move(other));
}

}  // namespace sluice::http
