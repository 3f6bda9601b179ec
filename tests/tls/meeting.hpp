#pragma once

// A client and a server that shake hands with no socket, and the certificates that they need.

#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>
#include <string>

#include <sluice/testing/embedded_channel.hpp>
#include <sluice/tls.hpp>

#include "support/scratch_folder.hpp"
#include "support/test_pki.hpp"

namespace sluice::test::contexts {

/// What one side has learnt.
struct account {
  std::optional<tls::session> settled;
  std::optional<error> failure;
  std::string heard;
};

class meeting {
 public:
  /// Returns when neither side has more to say. Once it is active, each greets the other.
  meeting(const pipeline_builder& for_client, const pipeline_builder& for_server)
      : client_end(witnessed(for_client, client)), server_end(witnessed(for_server, server)) {
    go_on();
  }

  meeting(const tls::client_context& caller, const tls::server_context& called,
          const std::string& name = "a.test")
      : meeting([&](pipeline& p) { p.add(tls::codec(caller, name)); },
                [&](pipeline& p) { p.add(tls::codec(called)); }) {}

  void go_on() {
    for (bool has_moved = true; has_moved;) {
      has_moved = carry(client_end, server_end);
      has_moved = carry(server_end, client_end) || has_moved;
    }
  }

  ::testing::AssertionResult went_well() const {
    for (const account* each : {&client, &server}) {
      if (each->failure) return ::testing::AssertionFailure() << each->failure->message();
    }
    if (client.heard == greeting && server.heard == greeting) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "a greeting is missing";
  }

  /// The common name of the certificate that the client got, or else what went wrong.
  std::string shown() const {
    return went_well() ? client.settled.value().peer.value().common_name() : went_well().message();
  }

  account client;
  account server;
  testing::embedded_channel client_end;
  testing::embedded_channel server_end;

 private:
  static constexpr std::string_view greeting = "hello";

  struct witness : reader<bytes>, observer<tls::session> {
    explicit witness(account& notes) : own(&notes) {}

    void on_event(context& /*ctx*/, const tls::session& settled) override { own->settled = settled; }
    void on_active(context& ctx) override { ctx.write(greeting); }
    void on_read(context& /*ctx*/, bytes input) override { own->heard += input.view(); }
    void on_error(context& ctx, const error& failure) override {
      if (!own->failure) own->failure = failure;
      ctx.fail(failure);
    }

    account* own;
  };

  static pipeline_builder witnessed(const pipeline_builder& build, account& notes) {
    return [&](pipeline& p) {
      build(p);
      p.add(witness(notes));
    };
  }

  static bool carry(testing::embedded_channel& from, testing::embedded_channel& to) {
    const std::string data = from.sent();
    if (!data.empty()) to.receive(data);
    return !data.empty();
  }
};

/// For an `error`, or an optional one.
MATCHER_P2(is_error, code, words, "") {
  const std::optional<error>& found = arg;
  *result_listener << (found ? found->message() : "there is no error");
  return found && *found == code && found->message().contains(words);
}

inline const issued& authority() {
  static const issued only = make_authority();
  return only;
}

inline tls::identity_source source_of(const issued& any) {
  return {.certificate = any.chain, .key = any.key};
}

inline tls::identity_source signed_for(const certificate_request& request) {
  return source_of(make_leaf(authority(), request));
}

inline tls::identity_source for_a(const std::string& common_name = "a") {
  return signed_for({.common_name = common_name, .names = {"a.test"}});
}

inline tls::server_context server_with(const tls::identity_source& own) {
  return tls::server_context({.identities = {own}});
}

inline tls::client_context trusting_client() {
  return tls::client_context({.trust = authority().certificate});
}

/// Sets an environment variable while it exists. No other thread may run meanwhile.
// NOLINTBEGIN(concurrency-mt-unsafe)
class variable {
 public:
  variable(const char* name, const std::string& value) : name_(name) {
    if (const char* const earlier = std::getenv(name)) earlier_ = earlier;
    setenv(name, value.c_str(), 1);
  }
  variable(const variable&) = delete;
  variable& operator=(const variable&) = delete;
  ~variable() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace sluice::test::contexts
