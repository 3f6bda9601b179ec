#include <sluice/http2/client.hpp>

#include <algorithm>
#include <vector>

#include <sluice/tls/session.hpp>

#include "http2/client/origin_streams.hpp"

namespace sluice::http2 {
namespace {

http::other_version by_alpn_or_knowledge(const connection_options& options) {
  auto claim = [kept = std::make_shared<const connection_options>(options)](pipeline& handlers,
                                                                            const http::url& origin) {
    const bool speaks_it = origin.is_secure() ? handlers.channel().get(tls::negotiated)->protocol == "h2"
                                              : kept->prior_knowledge;
    if (speaks_it) std::make_shared<detail::shared_connection>(*kept)->join(handlers);
    return speaks_it;
  };
  return {.protocols = {"h2"}, .claim = std::move(claim)};
}

detail::waiting_bounds bounds_of(const client_bootstrap& bootstrap, const connection_options& options) {
  const pool_options& pool = options.connections.pool;
  return {.max_waiters = pool.max_waiters,
          .most_at_once = std::max(options.multiplexing.max_streams, pool.max_connections),
          .longest_wait = http::longest_wait(bootstrap, pool)};
}

class stream_supplier final : public http::channel_supplier {
 public:
  stream_supplier(const client_bootstrap& bootstrap, const connection_options& options)
      : pool_(http::pooled_connections(bootstrap, options.connections, by_alpn_or_knowledge(options))),
        has_prior_knowledge_(options.prior_knowledge),
        bounds_(bounds_of(bootstrap, options)),
        by_loop_(pool_->loop_count()) {
    detail::check(options.multiplexing, options.connections.codec.max_head);
  }

  stream_supplier(const stream_supplier&) = delete;
  stream_supplier& operator=(const stream_supplier&) = delete;
  ~stream_supplier() override { gone_.set_value(); }

  event_loop& loop_for(const http::url& destination) override { return pool_->loop_for(destination); }
  std::size_t loop_count() const noexcept override { return by_loop_.size(); }

  future<detail::loan> acquire(const http::url& destination, event_loop& loop, demand wanted) override {
    if (!destination.is_secure() && !has_prior_knowledge_) return pool_->acquire(destination, loop, wanted);
    std::shared_ptr<detail::loop_origins>& home = by_loop_[loop.index() % by_loop_.size()];
    if (!home) home = std::make_shared<detail::loop_origins>(loop, pool_, gone_.get_future(), bounds_);
    std::weak_ptr<detail::origin_streams>& known = home->by_name[destination.origin()];
    std::shared_ptr<detail::origin_streams> origin = known.lock();
    if (!origin) known = origin = std::make_shared<detail::origin_streams>(home, destination);
    return origin->acquire(wanted);
  }

 private:
  const std::shared_ptr<http::channel_supplier> pool_;
  const bool has_prior_knowledge_;
  const detail::waiting_bounds bounds_;
  promise<void> gone_{nullptr};
  std::vector<std::shared_ptr<detail::loop_origins>> by_loop_;  // Each loop fills its own place.
};

}  // namespace

http::client make_client(const client_bootstrap& bootstrap, http::client_options options,
                         const connection_options& connections) {
  return http::client(std::make_shared<stream_supplier>(bootstrap, connections), std::move(options));
}

}  // namespace sluice::http2
