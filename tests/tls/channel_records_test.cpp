// The records of a secure channel, and the memory for them.

#include <malloc.h>

#include <cstdlib>

#include "tls/channel_fixture.hpp"

namespace sluice::test::channel_records_test {
namespace {

constinit thread_local std::ptrdiff_t held_by_openssl = 0;

void* counted(void* memory, std::ptrdiff_t sign) {
  held_by_openssl += sign * static_cast<std::ptrdiff_t>(malloc_usable_size(memory));
  return memory;
}

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
const bool counts_openssl =
    CRYPTO_set_mem_functions(
        [](std::size_t size, const char* /*file*/, int /*line*/) { return counted(std::malloc(size), 1); },
        [](void* old, std::size_t size, const char* /*file*/, int /*line*/) {
          return counted(std::realloc(counted(old, -1), size), 1);
        },
        [](void* memory, const char* /*file*/, int /*line*/) { std::free(counted(memory, -1)); }) == 1;
// NOLINTEND(cppcoreguidelines-no-malloc)

class records : public secured {
 protected:
  /// The plaintext of each record that has been sent.
  std::vector<std::size_t> sizes_sent() {
    std::vector<std::size_t> sizes;
    for (const std::string& record : records_in(near->sent())) sizes.push_back(far.decrypt(record).size());
    return sizes;
  }

  std::ptrdiff_t size_of_record_buffers() {
    const std::ptrdiff_t before = held_by_openssl;
    EXPECT_EQ(SSL_free_buffers(near->pipeline().find<tls::codec>()->native()), 1);
    return before - held_by_openssl;
  }
};
IN_SETTINGS(records, server_1_3, client_1_3, server_1_2, client_1_2);

TEST_P(records, the_writes_of_a_turn_fill_whole_records) {
  connect();
  for (int count = 0; count < 400; ++count) connection().write(std::string(100, 'x'));
  EXPECT_THAT(sizes_sent(), ElementsAre(16384, 16384, 7232));

  connection().write("head");
  connection().write(std::string(32768, 'x'));
  connection().write(std::string(16380, 'x'));
  EXPECT_THAT(sizes_sent(), ElementsAre(16384, 16384, 16384));

  connection().write("head");
  connection().write(file_holding(std::string(100'000, 'x')));
  const std::vector<std::size_t> sizes = sizes_sent();
  EXPECT_LE(sizes.size(), 9U);
  EXPECT_GE(std::ranges::count(sizes, 16384U), 5);

  connection().write("");
  EXPECT_THAT(sizes_sent(), IsEmpty());
}

TEST_P(records, the_replies_to_one_read_share_a_record) {
  connect([](pipeline& p) { repeat_bytes(p.add(line_codec())); });
  near->receive(far.encrypt("one\ntwo\nthree\n"));
  EXPECT_THAT(sizes_sent(), ElementsAre(14));
}

TEST_P(records, an_idle_connection_holds_no_record_buffers) {
  ASSERT_TRUE(counts_openssl);
  connect(repeat_bytes);
  EXPECT_EQ(size_of_record_buffers(), 0) << "after the handshake";
  near->receive(far.encrypt(std::string(40'000, 'x')));
  EXPECT_EQ(size_of_record_buffers(), 0) << "after traffic";
  if (GetParam().version == TLS1_3_VERSION) near->receive(far.key_update());
  EXPECT_EQ(size_of_record_buffers(), 0) << "after a key update";
  const work_token work = connection().begin_work();
  connection().shutdown_output();
  EXPECT_EQ(size_of_record_buffers(), 0) << "after a half-close";
  near->receive(far.close_notify());
  EXPECT_EQ(size_of_record_buffers(), 0) << "after the peer's half-close";
}

using key_updates = secured;
IN_SETTINGS(key_updates, server_1_3, client_1_3);

TEST_P(key_updates, a_request_is_answered_and_the_stream_goes_on) {
  connect(repeat_bytes);
  std::string wire = far.encrypt("old ");
  wire += far.key_update();
  near->receive(wire + far.encrypt("new"));
  const std::string reply = near->sent();
  EXPECT_EQ(records_in(reply).size(), 2U);
  EXPECT_EQ(far.decrypt(reply), "old new");
}

TEST_P(key_updates, a_request_does_not_spoil_a_half_close_before_or_after_it) {
  for (const bool is_before : {true, false}) {
    connect(collect_lines());
    if (is_before) connection().shutdown_output();
    near->receive(far.key_update());
    connection().shutdown_output();
    near->receive(far.encrypt("late\n"));
    near->receive(far.close_notify());
    near->receive_fin();
    EXPECT_THAT(seen, ElementsAre("late", "FIN"));
    EXPECT_EQ(outcome(), std::error_code());
    arrived();
    EXPECT_TRUE(far.saw_close_notify);
  }
}

class long_tickets : public secured {
 protected:
  std::vector<std::string> records_of_one() {
    const std::string ballast(1000, 'x');
    SSL_SESSION_set1_ticket_appdata(SSL_get_session(far.native()), ballast.data(), ballast.size());
    SSL_set_max_send_fragment(far.native(), 512);
    SSL_new_session_ticket(far.native());
    SSL_do_handshake(far.native());
    return records_in(far.output());
  }
};
IN_SETTINGS(long_tickets, client_1_3);

TEST_P(long_tickets, a_write_between_their_records_waits_for_the_rest) {
  connect();
  const std::vector<std::string> parts = records_of_one();
  ASSERT_EQ(parts.size(), 3U);
  near->receive(parts[0]);
  connection().write("request");
  near->receive(parts[1]);
  connection().shutdown_output();
  near->receive(parts[2]);
  EXPECT_EQ(arrived(), "request");
  EXPECT_TRUE(far.saw_close_notify);
}

TEST_P(long_tickets, a_close_between_their_records_fails_at_once) {
  connect();
  near->receive(records_of_one().at(0));
  connection().write("request");
  connection().close();
  EXPECT_EQ(outcome(), tls::errc::cut);
}

}  // namespace
}  // namespace sluice::test::channel_records_test
