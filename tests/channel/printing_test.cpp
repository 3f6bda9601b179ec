// A pipeline in words.

#include <gmock/gmock.h>

#include <sstream>

#include <sluice/channel/message_stream.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/string_decoder.hpp>

#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::printing_test {
namespace {

task<> serve_nothing(message_stream<int>& stream) { co_await stream.read(); }

TEST(a_printed_pipeline, has_each_handlers_name_type_and_messages_in_order) {
  journal calls;
  const testing::embedded_channel near([&](pipeline& p) {
    p.add(line_codec()).add("spy", std::make_shared<probe>(calls)).add(coroutine(serve_nothing));
    p.add([](context& /*ctx*/, const std::string& /*line*/) {});
  });
  EXPECT_EQ(near.pipeline().to_string(),
            "[sluice::line_codec (reads sluice::bytes; writes sluice::chain)"
            " | spy: sluice::test::probe (reads sluice::bytes; writes sluice::chain; observes std::string)"
            " | a coroutine (reads int) | a function (reads std::string)]");
}

TEST(a_printed_pipeline, says_where_a_handler_is_offloaded_to_and_is_empty_after_the_close) {
  worker slow({.name = "slow"});
  test_server server({.threads = 1}, [&](pipeline& p) { p.add(offload(slow, string_decoder())); });
  auto [far, near] = server.connect();
  EXPECT_EQ(near.pipeline().to_string(), "[sluice::string_decoder (reads sluice::bytes; on slow-0)]");
  far.close();
  value_of(near.closed());
  EXPECT_EQ(near.pipeline().to_string(), "[]");
}

TEST(a_stream, takes_pipelines_addresses_bytes_and_errors) {
  const testing::embedded_channel near([](pipeline& p) { p.add(string_decoder()); });
  std::ostringstream text;
  text << near.pipeline() << ' ' << address::parse("[::1]:80").value() << ' ' << bytes::copy_of("text") << ' '
       << error(errc::closed, "write", "too late");
  EXPECT_EQ(text.str(), "[sluice::string_decoder (reads sluice::bytes)] [::1]:80 text write: too late");
}

TEST(a_printed_pipeline, leaves_out_the_channels_own_handler_for_a_source) {
  testing::embedded_channel near(no_handlers);
  near.set_peer_reading(false);
  near.channel().write(source([](std::size_t most) { return bytes::copy_of(std::string(most, 'x')); }));
  near.run();
  EXPECT_EQ(near.pipeline().to_string(), "[]");
  EXPECT_THAT(near.pipeline().names(), ::testing::IsEmpty());
  near.channel().abort();
}

}  // namespace
}  // namespace sluice::test::printing_test
