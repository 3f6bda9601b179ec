#include "websocket/handshake.hpp"

#include <gmock/gmock.h>

#include "support/thrown_by.hpp"
#include "websocket/extensions.hpp"

namespace sluice::test::handshake_test {
namespace {

using namespace websocket::detail;
using websocket::deflate_parameters;

TEST(a_websocket_key, has_the_accept_value_of_the_rfcs_example) {
  EXPECT_EQ(accept_value("dGhlIHNhbXBsZSBub25jZQ=="), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
}

TEST(a_websocket_key, is_16_fresh_bytes_in_base64) {
  EXPECT_TRUE(is_valid_key(make_key()));
  EXPECT_NE(make_key(), make_key());
  for (const char* key :
       {"", "dGhlIHNhbXBsZSBub25jZQ", "dGhlIHNhbXBsZSBub25jZQA=", "dGhlIHNhbXBsZSBub25jZQ=A",
        "dGhlIHNhbXBsZSBub25j-Q==", "dGhlIHNhbXBsZSBub25jZ===", "dGhlIHNhbXBsZSBub25jZQ======"}) {
    EXPECT_FALSE(is_valid_key(key)) << key;
  }
}

const std::vector<std::string> versions{"v2.chat", "chat"};

TEST(a_subprotocol, is_the_servers_favourite_of_those_offered) {
  EXPECT_EQ(choose_subprotocol("chat ,,\tv2.chat", versions), "v2.chat");
  EXPECT_EQ(choose_subprotocol("other, chat", versions), "chat");
  EXPECT_EQ(choose_subprotocol("Chat, superchat", versions), std::nullopt);
  EXPECT_EQ(choose_subprotocol("", versions), std::nullopt);
}

TEST(a_subprotocol, is_accepted_only_if_it_was_offered) {
  EXPECT_EQ(offer_subprotocols(versions), "v2.chat, chat");
  EXPECT_EQ(accept_subprotocol("chat", versions).value(), "chat");
  EXPECT_EQ(accept_subprotocol("", versions).value(), std::nullopt);
  EXPECT_EQ(accept_subprotocol("other", versions).error(), errc::malformed);
  EXPECT_EQ(accept_subprotocol("v2.chat, chat", versions).error(), errc::malformed);
  EXPECT_EQ(thrown_by([] { offer_subprotocols(std::vector<std::string>{"a\r\nb"}); }),
            std::errc::invalid_argument);
}

const std::string deflate = "permessage-deflate";

std::string answer_to(const std::string& offers, const deflate_parameters& wishes = {}) {
  const auto answer = answer_extensions(offers, wishes);
  if (!answer) return "error";
  return *answer ? (*answer)->header : "none";
}

TEST(a_server_answering_extensions, grants_what_an_offer_asks_for) {
  for (const char* terms :
       {"", "; server_no_context_takeover", "; client_no_context_takeover", "; server_max_window_bits=8",
        "; server_max_window_bits=15",
        "; server_no_context_takeover; server_max_window_bits=9; client_max_window_bits=10"}) {
    EXPECT_EQ(answer_to(deflate + terms), deflate + terms);
  }
  EXPECT_EQ(answer_to(deflate + "; client_max_window_bits"), deflate);
  EXPECT_EQ(answer_to(deflate + R"( ;server_max_window_bits = "1\0")"),
            deflate + "; server_max_window_bits=10");
}

TEST(a_server_answering_extensions, limits_only_a_client_that_can_keep_to_it) {
  const deflate_parameters wishes{.client_max_window_bits = 12};
  EXPECT_EQ(answer_extensions(deflate, wishes).value()->agreed, deflate_parameters());
  EXPECT_EQ(answer_to(deflate, wishes), deflate);
  EXPECT_EQ(answer_to(deflate + "; client_max_window_bits", wishes), deflate + "; client_max_window_bits=12");
}

TEST(a_server_answering_extensions, passes_over_offers_that_it_does_not_understand) {
  EXPECT_EQ(answer_to(""), "none");
  EXPECT_EQ(answer_to("x-webkit-deflate-frame; a=b"), "none");
  for (const char* terms :
       {"; unknown", "; server_no_context_takeover=1", "; server_max_window_bits",
        "; server_max_window_bits=7", "; server_max_window_bits=16", "; client_max_window_bits=09",
        "; client_max_window_bits; client_max_window_bits=10",
        "; client_no_context_takeover; client_no_context_takeover"}) {
    EXPECT_EQ(answer_to(deflate + terms), "none") << terms;
    EXPECT_EQ(answer_to(deflate + terms + ",, permessage-deflate"), deflate) << terms;
  }
}

TEST(a_server_answering_extensions, refuses_a_header_that_breaks_the_grammar) {
  for (const char* offers : {"a b", ";a", "a;", "a; =1", "a; b=", "a; b=c=d", R"(a; b=")", R"(a; b="c\")",
                             R"(a; b="c, permessage-deflate, d")", "a\xff"}) {
    EXPECT_EQ(answer_to(offers), "error") << offers;
  }
}

TEST(a_client_accepting_extensions, refuses_an_answer_that_does_not_fit_its_offer) {
  EXPECT_EQ(accept_extensions("", deflate_parameters()).value(), std::nullopt);
  EXPECT_FALSE(accept_extensions(deflate, std::nullopt));
  for (const std::string& answer :
       {std::string("other"), deflate + ", permessage-deflate", deflate + "; unknown", deflate + ";",
        deflate + "; client_max_window_bits", deflate + "; server_max_window_bits=16"}) {
    EXPECT_FALSE(accept_extensions(answer, deflate_parameters())) << answer;
  }
  EXPECT_FALSE(accept_extensions(deflate, deflate_parameters{.server_no_context_takeover = true}));
  const deflate_parameters small{.server_max_window_bits = 10};
  EXPECT_FALSE(accept_extensions(deflate, small));
  EXPECT_FALSE(accept_extensions(deflate + "; server_max_window_bits=11", small));
}

TEST(both_sides_of_an_extension, agree_on_the_stricter_of_their_wishes) {
  const auto wishes_from = [](unsigned bits) {
    return deflate_parameters{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0 ? 9 : 15,
                              (bits & 8) != 0 ? 11 : 15};
  };
  for (unsigned client = 0; client < 16; ++client) {
    for (unsigned server = 0; server < 16; ++server) {
      const deflate_answer answer =
          *answer_extensions(offer_deflate(wishes_from(client)), wishes_from(server)).value();
      EXPECT_EQ(answer.agreed, wishes_from(client | server));
      EXPECT_EQ(accept_extensions(answer.header, wishes_from(client)).value(), answer.agreed);
    }
  }
}

}  // namespace
}  // namespace sluice::test::handshake_test
