#pragma once

namespace sluice::http::detail {

/// An event, ahead of a response whose body has no framing, and so lasts until the connection's end.
struct unframed_body {};

}  // namespace sluice::http::detail
