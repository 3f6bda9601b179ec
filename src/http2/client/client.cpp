#include <sluice/http2/client.hpp>

#include <algorithm>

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

detail::waiting_bounds bounds_of(const connection_options& options) {
  const pool_options& pool = options.connections.pool;
  const time_point deadline =
      deadline_after(time_point(pool.acquire_timeout), options.connections.connect_timeout);
  return {.max_waiters = pool.max_waiters,
          .most_at_once = std::max(options.multiplexing.max_streams, pool.max_connections),
          .longest_wait = deadline.time_since_epoch()};
}

class stream_supplier final : public http::channel_supplier {
 public:
  stream_supplier(const client_bootstrap& bootstrap, const connection_options& options)
      : pool_(http::pooled_connections(bootstrap, options.connections, by_alpn_or_knowledge(options))),
        has_prior_knowledge_(options.prior_knowledge) {
    detail::check(options.multiplexing, options.connections.codec.max_head);
    const detail::waiting_bounds bounds = bounds_of(options);
    const auto add = [&](event_loop& loop) {
      by_loop_[&loop] = std::make_shared<detail::loop_origins>(loop, pool_, gone_.get_future(), bounds);
    };
    if (auto* const all = dynamic_cast<loop_group*>(&bootstrap.loops())) {
      for (event_loop& each : *all) add(each);
    } else {
      add(static_cast<event_loop&>(bootstrap.loops().next()));
    }
  }

  stream_supplier(const stream_supplier&) = delete;
  stream_supplier& operator=(const stream_supplier&) = delete;
  ~stream_supplier() override { gone_.set_value(); }

  event_loop& loop_for(const http::url& destination) override { return pool_->loop_for(destination); }
  std::size_t loop_count() const noexcept override { return by_loop_.size(); }

  future<detail::loan> acquire(const http::url& destination, event_loop& loop, demand wanted) override {
    if (!destination.is_secure() && !has_prior_knowledge_) return pool_->acquire(destination, loop, wanted);
    const std::shared_ptr<detail::loop_origins>& home = by_loop_.at(&loop);
    std::weak_ptr<detail::origin_streams>& known = home->by_name[destination.origin()];
    std::shared_ptr<detail::origin_streams> origin = known.lock();
    if (!origin) known = origin = std::make_shared<detail::origin_streams>(home, destination);
    return origin->acquire(wanted);
  }

 private:
  const std::shared_ptr<http::channel_supplier> pool_;
  const bool has_prior_knowledge_;
  promise<void> gone_{nullptr};
  std::unordered_map<const event_loop*, std::shared_ptr<detail::loop_origins>> by_loop_;
};

}  // namespace

std::shared_ptr<http::channel_supplier> pooled_connections(const client_bootstrap& bootstrap,
                                                           const connection_options& options) {
  return std::make_shared<stream_supplier>(bootstrap, options);
}

}  // namespace sluice::http2
