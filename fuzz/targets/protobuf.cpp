// The varint framer and the typed codec against protobuf's own reader, and both encoders against its writer.

#include <sluice/protobuf.hpp>

#include <google/protobuf/io/coded_stream.h>
#include <samples.pb.h>

#include "harness.hpp"

namespace sluice::fuzz::protobuf_fuzz {
namespace {

using samples::Person;

results frames_by_protobuf(std::string_view stream, std::size_t limit) {
  results frames;
  while (!stream.empty()) {
    const int most = static_cast<int>(std::min<std::size_t>(stream.size(), 5));
    google::protobuf::io::CodedInputStream prefix(reinterpret_cast<const std::uint8_t*>(stream.data()), most);
    std::uint64_t length = 0;
    if (!prefix.ReadVarint64(&length)) {
      frames.push_back(most < 5 ? truncated(stream)
                                : "error: read a message: its length is a varint of more than 5 bytes");
      break;
    }
    const auto start = static_cast<std::size_t>(prefix.CurrentPosition());
    if (length > limit) {
      frames.push_back(too_long("message", limit));
    } else {
      frames.push_back(start + length > stream.size() ? truncated(stream)
                                                      : std::string(stream.substr(start, length)));
    }
    stream.remove_prefix(std::min(start + length, stream.size()));
  }
  return frames;
}

/// The codec answers each message with itself.
void check_messages(input& in, const protobuf::options& limits) {
  const auto whole = decode_stream(in, [&](pipeline& p) {
    p.add(protobuf::codec<Person>(limits)).add([](context& ctx, Person read) { ctx.write(std::move(read)); });
  });
  results valid;
  for (const std::string& frame : frames_by_protobuf(whole.stream, limits.max_length)) {
    if (Person read; read.ParsePartialFromString(frame) && read.IsInitialized())
      valid.push_back(read.SerializeAsString());
  }
  check_equal(frames_by_protobuf(whole.sent, SIZE_MAX), valid);
}

const target protobuf_target([](input& in) {
  google::protobuf::SetLogHandler(nullptr);  // It logs each string that is not UTF-8.
  const protobuf::options limits{.max_length = draw_limit(in),
                                 .max_depth = 100};  // That depth is protobuf's own.
  if (in.ConsumeBool()) return check_messages(in, limits);
  const auto whole = decode_stream(in, [&](pipeline& p) { p.add(protobuf::frame_decoder(limits)); });
  check_equal(whole.results, frames_by_protobuf(whole.stream, limits.max_length));
  const std::string sent = encode([](pipeline& p) { p.add(protobuf::frame_encoder()); }, whole.stream);
  check_equal(frames_by_protobuf(sent, SIZE_MAX), {whole.stream});
});

}  // namespace
}  // namespace sluice::fuzz::protobuf_fuzz
