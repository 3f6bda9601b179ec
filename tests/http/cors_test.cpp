#include <sluice/http/cors.hpp>

#include "http/web_visit.hpp"
#include "support/thrown_by.hpp"

namespace sluice::http::web_test::cors_test {
namespace {

constexpr const char* app = "https://app.test";
constexpr const char* allow_origin = "Access-Control-Allow-Origin";

router shared_routes(cors_options options) {
  router routes;
  allow_cors(routes, std::move(options))
      .any("/api/a",
           [](const request& asked) { return response::text(asked.method()).with("Vary", "Cookie"); })
      .get("/api/own",
           [](const request& /*asked*/) { return response().with(allow_origin, "https://own.test"); });
  return routes;
}

seen_response preflight(visit& client, std::string_view origin, std::string_view method,
                        std::string_view names = "") {
  return client.ask("OPTIONS /api/a", {{"Origin", origin},
                                       {"Access-Control-Request-Method", method},
                                       {"Access-Control-Request-Headers", names}});
}

TEST(cors, shares_answers_and_errors_with_the_named_origins_only) {
  visit client(shared_routes({.origins = {app}, .exposed_headers = {"ETag", "Link"}, .credentials = true}));
  const seen_response seen = client.ask("GET /api/a", {{"Origin", app}});
  EXPECT_EQ(seen[allow_origin], app);
  EXPECT_EQ(seen["Access-Control-Allow-Credentials"], "true");
  EXPECT_EQ(seen["Access-Control-Expose-Headers"], "ETag, Link");
  EXPECT_EQ(client.ask("GET /missing", {{"Origin", app}})[allow_origin], app);
  for (const char* other :
       {"http://app.test", "https://app.test.other.test", "https://app.test:1", "null", "*", ""}) {
    const seen_response hidden = client.ask("GET /api/a", {{"Origin", other}});
    EXPECT_THAT(std::string(hidden.fields.text()), ::testing::Not(::testing::HasSubstr("Access-Control")))
        << other;
  }
  EXPECT_EQ(client.ask("GET /api/a", {{"Origin", app}, {"Origin", "https://other.test"}})[allow_origin],
            "(none)");
}

TEST(cors, varies_by_origin_whether_or_not_there_is_one) {
  visit client(shared_routes({.origins = {app}}));
  EXPECT_EQ(client.ask("GET /api/a", {{"Origin", app}})["Vary"], "Cookie, Origin");
  EXPECT_EQ(client.ask("GET /api/a", {{"Origin", "https://other.test"}})["Vary"], "Cookie, Origin");
  EXPECT_EQ(client.ask("GET /api/a")["Vary"], "Cookie, Origin");
}

TEST(cors, with_a_wildcard_gives_all_the_same_answer_and_no_credentials) {
  visit client(shared_routes({.origins = {"*"}, .methods = {"*"}, .request_headers = {"*"}}));
  for (const seen_response& seen : {client.ask("GET /api/a"), client.ask("GET /api/a", {{"Origin", app}})}) {
    EXPECT_EQ(seen[allow_origin], "*");
    EXPECT_EQ(seen["Vary"], "Cookie");
    EXPECT_EQ(seen["Access-Control-Allow-Credentials"], "(none)");
  }
  EXPECT_EQ(preflight(client, app, "PATCH", "x-any").status, 204);
}

TEST(cors, answers_a_preflight_before_later_checks_and_says_why_it_refuses_one) {
  router routes = shared_routes({.origins = {app}, .methods = {"PUT"}, .request_headers = {"A", "B"}});
  routes.before([](request_head& /*asked*/) { return response(401); });
  visit client(routes);
  const seen_response seen = preflight(client, app, "PUT", "a,b");
  EXPECT_EQ(seen.status, 204);
  EXPECT_EQ(seen[allow_origin], app);
  EXPECT_EQ(seen["Access-Control-Allow-Methods"], "PUT");
  EXPECT_EQ(seen["Access-Control-Allow-Headers"], "A, B");
  EXPECT_EQ(seen["Access-Control-Max-Age"], "600");
  EXPECT_EQ(seen["Vary"], "Access-Control-Request-Method, Access-Control-Request-Headers, Origin");
  EXPECT_EQ(preflight(client, app, "POST").status, 204);
  EXPECT_EQ(preflight(client, app, "DELETE").status, 403);
  EXPECT_EQ(preflight(client, app, "PUT", "a, c").body, "the field c is not allowed\n");
  EXPECT_EQ(preflight(client, "https://other.test", "PUT").body, "this origin is not allowed\n");
  EXPECT_EQ(client.ask("OPTIONS /api/a", {{"Origin", app}}).status, 401);
}

TEST(cors, asks_its_function_about_real_origins_only) {
  visit client(shared_routes({.allows_origin = [](std::string_view origin) { return origin != app; }}));
  for (const std::string origin : {"https://b.test", "http://[::1]:8080", "capacitor://localhost"})
    EXPECT_EQ(client.ask("GET /api/a", {{"Origin", origin}})[allow_origin], origin);
  for (const char* origin : {app, "null", "*", "https://b.test/.app.test"})
    EXPECT_EQ(client.ask("GET /api/a", {{"Origin", origin}})[allow_origin], "(none)");
}

TEST(cors, leaves_alone_other_paths_and_an_origin_that_the_route_names) {
  visit client(shared_routes({.origins = {app}, .path_prefix = "/api/"}));
  EXPECT_EQ(client.ask("GET /api/a", {{"Origin", app}})[allow_origin], app);
  EXPECT_EQ(client.ask("GET /api/own", {{"Origin", app}})[allow_origin], "https://own.test");
  EXPECT_EQ(client.ask("GET /other", {{"Origin", app}})[allow_origin], "(none)");
  EXPECT_EQ(client.ask("OPTIONS /other", {{"Origin", app}, {"Access-Control-Request-Method", "GET"}}).status,
            404);
}

TEST(cors, takes_its_prefix_in_whole_segments) {
  visit client(shared_routes({.origins = {app}, .path_prefix = "/api"}));
  EXPECT_EQ(client.ask("GET /api", {{"Origin", app}})[allow_origin], app);
  EXPECT_EQ(client.ask("GET /api/a", {{"Origin", app}})[allow_origin], app);
  EXPECT_EQ(client.ask("GET /api-keys", {{"Origin", app}})[allow_origin], "(none)");
}

TEST(cors, refuses_a_wildcard_with_credentials_and_what_no_browser_sends) {
  for (const cors_options& bad :
       std::vector<cors_options>{{},
                                 {.origins = {"*"}, .credentials = true},
                                 {.origins = {app}, .methods = {"*"}, .credentials = true},
                                 {.origins = {"null"}},
                                 {.origins = {"app.test"}},
                                 {.origins = {"https://app.test/"}},
                                 {.origins = {"https://app.test:443"}},
                                 {.origins = {"https://*.app.test"}},
                                 {.origins = {app}, .request_headers = {"A, B"}}}) {
    EXPECT_EQ(test::thrown_by([&] { shared_routes(bad); }), std::errc::invalid_argument);
  }
}

}  // namespace
}  // namespace sluice::http::web_test::cors_test
