#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/buffer/pooled_memory.hpp>
#include <sluice/channel/channel.hpp>

namespace sluice::detail {

struct pooled_connection;

template <class Session, class Request, class Reply>
Request request_taken_by(future<Reply> (Session::*call)(Request) const);
template <class Session, class Request, class Reply>
Request request_taken_by(future<Reply> (Session::*call)(Request));

/// A request waits for its connection as this type, so a view or a pointer that converts to it cannot dangle.
template <class Session>
using request_of = std::remove_cvref_t<decltype(request_taken_by(&Session::call))>;

/// The part of a lease that does not depend on its session's type.
class lease_core {
 public:
  lease_core() noexcept = default;
  explicit lease_core(std::shared_ptr<pooled_connection> leased) noexcept : leased_(std::move(leased)) {}
  lease_core(lease_core&&) noexcept = default;
  lease_core& operator=(lease_core&& other) noexcept;
  ~lease_core() { give_back(); }

  explicit operator bool() const noexcept { return leased_ != nullptr; }

  const sluice::channel& connection() const noexcept;
  void* session() const noexcept;

  void set_in_exchange(bool on) noexcept { is_in_exchange_ = on; }
  void note_call(future_core& reply);
  void give_back() noexcept;

 private:
  std::shared_ptr<pooled_connection> leased_;
  std::vector<counted<future_core>, pooled_allocator<counted<future_core>>> calls_;
  bool is_in_exchange_ = false;
};

}  // namespace sluice::detail
