#include <sluice/codec/delimiter_decoder.hpp>
#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/json.hpp>
#include <sluice/protobuf/frame_codec.hpp>

#include "features/jobs.hpp"

namespace bench {
namespace {

void count_frames(pass& run, auto make_framer) {
  run.feed([&](sluice::pipeline& p) {
    p.add(make_framer()).add([&run](sluice::context& /*ctx*/, sluice::bytes frame) {
      run.count(frame.size());
    });
  });
}

}  // namespace

void jobs::delimiter(pass& run) {
  count_frames(run, [] { return sluice::delimiter_decoder({std::string(1, '\0')}); });
}

void jobs::fixed_length(pass& run) {
  count_frames(run, [&] { return sluice::fixed_length_decoder(std::stoul(std::string(run.variant))); });
}

void jobs::varint(pass& run) {
  count_frames(run, [] { return sluice::protobuf::frame_decoder(); });
}

void jobs::json(pass& run) {
  count_frames(run, [] { return sluice::json::decoder(); });
}

}  // namespace bench
