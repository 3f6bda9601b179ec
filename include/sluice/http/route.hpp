#pragma once

#include <concepts>
#include <utility>

#include <sluice/http/detail/route_form.hpp>
#include <sluice/http/exchange.hpp>

namespace sluice::http {

/// What answers a request. It is any function of one of these forms, and all loops may call it at once.
///
/// | Form                        | The request's body | The answer                                      |
/// |-----------------------------|--------------------|-------------------------------------------------|
/// | `response(request)`         | Is there           | At once                                         |
/// | `task<response>(request)`   | Is there           | From a coroutine on the handler's loop          |
/// | `future<response>(request)` | Is there           | From anywhere                                   |
/// | `task<>(exchange&)`         | Streams            | Streams from a coroutine, whose end finishes it |
/// | `void(exchange)`            | Streams            | Streams from anywhere                           |
///
/// The request can also be taken by reference. An exception gives 500 and is logged, unless it is a
/// `status_error`. If the client goes away, a coroutine is cancelled, and so is a future that stands for an
/// operation.
class route {
 public:
  template <class Function>
    requires(!std::same_as<Function, route>)
  route(Function function)  // NOLINT(google-explicit-constructor)
      : form_(detail::route_form_of(std::move(function))) {}

 private:
  friend class router;

  detail::route_form form_;
};

}  // namespace sluice::http
