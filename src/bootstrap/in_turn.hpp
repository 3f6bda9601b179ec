#pragma once

#include <utility>

#include <sluice/channel/pipeline.hpp>

namespace sluice::detail {

/// A builder that calls both. Either may be empty.
inline pipeline_builder in_turn(pipeline_builder first, pipeline_builder second) {
  return [first = std::move(first), second = std::move(second)](pipeline& handlers) {
    if (first) first(handlers);
    if (second) second(handlers);
  };
}

}  // namespace sluice::detail
