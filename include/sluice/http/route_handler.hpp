#pragma once

#include <memory>

#include <sluice/http/detail/route_form.hpp>
#include <sluice/http/messages.hpp>

namespace sluice::http {

namespace detail {
struct route_table;
class route_service;
}  // namespace detail

/// The last handler of a server's pipeline, which `router::handler` makes.
class route_handler final : public reader<request_head&&, bytes, body_end, detail::chosen_route&&>,
                            public observer<request_failed>,
                            public virtual per_channel {
 public:
  explicit route_handler(std::shared_ptr<const detail::route_table> routes);
  route_handler(route_handler&& other) noexcept;
  ~route_handler() override;

  void on_read(context& ctx, request_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;
  void on_read(context& ctx, detail::chosen_route&& routed) override;
  void on_event(context& ctx, const request_failed& failure) override;
  void on_input_closed(context& ctx) override;
  void on_writability_changed(context& ctx) override;
  void on_shutdown(context& ctx) override;
  void on_removed(context& ctx) override;

 private:
  detail::route_service& service(context& ctx);

  std::shared_ptr<const detail::route_table> routes_;
  std::unique_ptr<detail::route_service> service_;  // Only once a request has outlived its call.
};

}  // namespace sluice::http
