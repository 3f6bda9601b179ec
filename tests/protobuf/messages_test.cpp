#include <gmock/gmock.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <samples.pb.h>

#include <sstream>

#include <sluice/codec/length_field_codec.hpp>
#include <sluice/protobuf.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/peer.hpp"
#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::messages_test {
namespace {

using namespace std::string_literals;
using samples::Person;
using samples::Receipt;
using testing::embedded_channel;
using ::testing::HasSubstr;

Person person(const std::string& name, std::size_t photo_size = 0) {
  Person made;
  made.set_name(name);
  if (photo_size != 0) made.set_photo(patterned_bytes(photo_size));
  return made;
}

/// Their sizes lie on both sides of each step in the length's size, and of what goes by way of the stack.
std::vector<Person> crowd() {
  std::vector<Person> all;
  for (const std::size_t around : {8U, 122U, 501U, 16378U}) {
    for (std::size_t size = around - 8; size < around + 8; ++size) all.push_back(person("p", size));
  }
  all.push_back(person("large", std::size_t{2} << 20));
  return all;
}

std::string delimited_by_protobuf(const std::vector<Person>& all) {
  std::ostringstream out;
  for (const Person& each : all) EXPECT_TRUE(google::protobuf::util::SerializeDelimitedToOstream(each, &out));
  return out.str();
}

Person nested(unsigned depth) {
  Person outermost = person("x");
  for (Person* last = &outermost; depth != 0; --depth) (last = last->add_friends())->set_name("x");
  return outermost;
}

/// What the codec reads, which the framer and the parser must read too.
journal names_in(std::string_view stream, const protobuf::options& limits = {}) {
  const auto name = [](context& ctx, const Person& read) { ctx.pass(read.name()); };
  journal names =
      testing::check_splits([&](pipeline& p) { p.add(protobuf::codec<Person>(limits)).add(name); }, stream);
  const auto in_halves = [&](pipeline& p) {
    p.add(protobuf::frame_decoder(limits)).add(protobuf::parser<Person>(limits)).add(name);
  };
  EXPECT_EQ(testing::check_splits(in_halves, stream), names);
  return names;
}

TEST(protobuf_messages, are_read_from_protobufs_own_delimited_writer) {
  const std::vector<Person> all = crowd();
  const std::string stream = delimited_by_protobuf(all);
  embedded_channel peer([](pipeline& p) { p.add(protobuf::codec<Person>()); });
  for (std::size_t at = 0; at < stream.size(); at += 1460) peer.receive(stream.substr(at, 1460));
  peer.receive_fin();
  for (const Person& each : all) {
    EXPECT_TRUE(peer.next_read<Person>().value().SerializeAsString() == each.SerializeAsString());
  }
  EXPECT_FALSE(peer.next_read<Person>());
  EXPECT_FALSE(peer.next_error());
}

TEST(protobuf_messages, are_written_for_protobufs_own_delimited_reader) {
  const std::vector<Person> all = crowd();
  const pipeline_builder whole = [](pipeline& p) { p.add(protobuf::codec<Person>()); };
  const pipeline_builder halves = [](pipeline& p) {
    p.add(protobuf::frame_encoder()).add(protobuf::serializer<Person>());
  };
  for (const pipeline_builder& build : {whole, halves}) {
    embedded_channel peer(build);
    for (const Person& each : all) peer.channel().write(each);
    const std::string sent = peer.sent();
    EXPECT_TRUE(sent == delimited_by_protobuf(all));

    google::protobuf::io::ArrayInputStream input(sent.data(), static_cast<int>(sent.size()));
    bool ends_cleanly = false;
    std::size_t count = 0;
    for (Person read;
         google::protobuf::util::ParseDelimitedFromZeroCopyStream(&read, &input, &ends_cleanly);) {
      EXPECT_TRUE(read.photo() == all.at(count++).photo());
      read.Clear();
    }
    EXPECT_TRUE(ends_cleanly);
    EXPECT_EQ(count, all.size());
  }
}

TEST(protobuf_messages, may_differ_by_direction_and_be_empty) {
  embedded_channel peer([](pipeline& p) {
    p.add(protobuf::codec<Receipt, Person>()).add([](context& ctx, const Receipt& read) {
      ctx.write(person(std::to_string(read.number())));
    });
  });
  peer.receive("\0\2\x08\7"s);
  EXPECT_EQ(peer.sent(), delimited_by_protobuf({person("0"), person("7")}));
}

TEST(protobuf_messages, that_are_serialized_already_get_their_length_too) {
  embedded_channel peer([](pipeline& p) { p.add(protobuf::codec<Person>()); });
  const bytes once = protobuf::serialize(person("Ada"));
  peer.channel().write(once.share());
  peer.channel().write(once.view());
  EXPECT_EQ(peer.sent(), delimited_by_protobuf({person("Ada"), person("Ada")}));
}

TEST(protobuf_messages, of_several_types_go_behind_any_framer) {
  embedded_channel peer([](pipeline& p) {
    p.add(length_field_codec({.width = 1})).add(protobuf::parser<Person>());
    p.add(protobuf::serializer<Person>()).add(protobuf::serializer<Receipt>());
  });
  peer.receive("\3\n\1x");
  peer.channel().write(peer.next_read<Person>().value());
  peer.channel().write(Receipt());
  EXPECT_EQ(peer.sent(), "\3\n\1x\0"s);
}

TEST(protobuf_messages, that_are_wrong_are_named_errors_and_the_next_is_read) {
  const std::string good = delimited_by_protobuf({person("ok")});
  const std::string unparsable =
      "error: read a samples.Person: it does not parse, or is nested more than 64 deep";
  EXPECT_EQ(names_in("\2\n\5" + good), (journal{unparsable, "ok"}));
  EXPECT_EQ(names_in("\5\n\1x\0\0"s + good),
            (journal{unparsable, "ok"}));  // A tag of 0 ends protobuf's parser.
  EXPECT_EQ(names_in("\4\n\1x\x0c" + good), (journal{unparsable, "ok"}));  // So does the end of a group.
  EXPECT_EQ(names_in("\2\x22\0"s + good),
            (journal{"error: read a samples.Person: it lacks required fields: name, friends[0].name", "ok"}));
  EXPECT_EQ(names_in(delimited_by_protobuf({person("big")}) + good, {.max_length = 4}),
            (journal{"error: read a message: it is longer than 4 bytes", "ok"}));
}

TEST(protobuf_messages, are_nested_at_most_64_deep_unless_more_is_allowed) {
  EXPECT_TRUE(protobuf::parse<Person>(nested(64).SerializeAsString()));
  EXPECT_EQ(protobuf::parse<Person>(nested(65).SerializeAsString()).error(), errc::malformed);
  EXPECT_TRUE(protobuf::parse<Person>(nested(150).SerializeAsString(), {.max_depth = 150}));
  const std::string densest = "\x22\4\x22\2\x22\0"s;
  EXPECT_THAT(protobuf::parse<Person>(densest, {.max_depth = 2}).error().message(), HasSubstr("nested"));
  EXPECT_THAT(protobuf::parse<Person>(densest, {.max_depth = 3}).error().message(), HasSubstr("lacks"));
}

TEST(protobuf_messages, that_are_long_may_not_end_early_either) {
  const std::string whole = person("x", 300).SerializeAsString();
  EXPECT_TRUE(protobuf::parse<Person>(whole));
  EXPECT_FALSE(protobuf::parse<Person>(whole + "\0\0"s));
  EXPECT_FALSE(protobuf::parse<Person>(whole + "\x0c"));
}

TEST(protobuf_messages, keep_to_the_limit_with_no_framer) {
  EXPECT_EQ(protobuf::parse<Person>("\n\1x", {.max_length = 2}).error().message(),
            "read a samples.Person: it is longer than 2 bytes");
}

TEST(protobuf_messages, cannot_make_an_error_as_long_as_they_like) {
  std::string nameless_friends;
  for (int count = 0; count < 1000; ++count) nameless_friends += "\x22\0"s;
  EXPECT_LT(protobuf::parse<Person>(nameless_friends).error().message().size(), 300U);
}

TEST(protobuf_messages, that_lack_a_required_field_are_not_written) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(protobuf::codec<Person>()).add(collector(seen)); });
  peer.channel().write(Person());
  peer.channel().write(person("ok"));
  EXPECT_EQ(peer.sent(), delimited_by_protobuf({person("ok")}));
  EXPECT_EQ(seen, journal{"error: write a samples.Person: it lacks required fields: name"});
}

TEST(protobuf_messages, of_2_gib_are_not_written) {
  struct huge {
    // NOLINTBEGIN(readability-identifier-naming): it stands in for a generated class.
    std::size_t ByteSizeLong() const { return std::size_t{1} << 31; }
    bool IsInitialized() const { return true; }
    std::string InitializationErrorString() const { return {}; }
    std::string GetTypeName() const { return "Huge"; }
    std::uint8_t* SerializeWithCachedSizesToArray(std::uint8_t* out) const { return out; }
    // NOLINTEND(readability-identifier-naming)
  };
  EXPECT_EQ(thrown_by([] { protobuf::serialize(huge()); }).message(),
            "write a Huge: it is longer than 2147483647 bytes");
}

}  // namespace
}  // namespace sluice::test::messages_test
