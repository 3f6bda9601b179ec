#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <sluice/loop/combinators.hpp>

#include "loop/loop_core.hpp"

namespace sluice::detail {

/// The future that `start` makes on `loop`. Its steps run there too, so the caller's executor may wait for
/// it, which it could not after a `then`.
template <class T, class Start>
future<T> start_on(loop_core& loop, std::string_view doing, Start start) {
  const auto done = std::make_shared<derived<T>>(&loop);
  done->mark_as_operation();
  const bool is_posted = loop.post([done, start = std::move(start)] {
    if (!done->is_done()) complete_with(done, start);
  });
  if (!is_posted) done->set_error(error(errc::stopped, doing));
  return done->get_future();
}

}  // namespace sluice::detail
