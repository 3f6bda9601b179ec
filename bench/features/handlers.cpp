#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/handler/event_logger.hpp>
#include <sluice/handler/rate_limit.hpp>
#include <sluice/handler/timeouts.hpp>

#include "features/jobs.hpp"

namespace bench {

/// Sends back frames of 32 bytes through the stock handlers that the variant names, which never have to act.
void jobs::handlers(pass& run) {
  constexpr std::chrono::hours patience(1);
  constexpr sluice::rate_options unreached{.bytes_per_second = std::uint64_t{1} << 40};
  run.feed([&](sluice::pipeline& p) {
    if (run.variant == "timeouts") p.add(sluice::idle_monitor({.both = patience}));
    if (run.variant == "logger") p.add(sluice::event_logger({.level = sluice::log_level::debug}));
    if (run.variant == "limits") p.add(sluice::read_limiter(unreached)).add(sluice::write_limiter(unreached));
    p.add(sluice::fixed_length_decoder(32)).add([&run](sluice::context& ctx, sluice::bytes frame) {
      run.count(frame.size());
      ctx.write(std::move(frame));
    });
  });
}

}  // namespace bench
