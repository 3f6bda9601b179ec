// URLs, escapes and forms: what is written can be read back, and is safe to put in a request.

#include <sluice/http/url.hpp>

#include <sluice/http/form.hpp>
#include <sluice/http/percent_encoding.hpp>

#include "harness.hpp"

namespace sluice::fuzz::url_fuzz {
namespace {

void check_url(const http::url& made) {
  static constexpr http::character_set visible = http::character_set::range('!', '~') - "#\\";
  check(visible.contains_all(made.target()) && made.target().starts_with('/'));
  check(visible.contains_all(made.authority()) && made.authority().find_first_of("/?@") == std::string::npos);
  check(!(made.path() + "/").contains("/../") && !(made.path() + "/").contains("/./"));
  check(http::percent_decode(made.target()).has_value());

  const result<http::url> again = http::url::parse(made.to_string());
  check(again && again->destination() == made.destination());
  check_equal({again->to_string()}, {made.to_string()});
}

void check_escapes_and_forms(const std::string& text) {
  check(http::percent_decode(http::percent_encode(text)) == text);
  const result<http::form> fields = http::form::parse(text);
  check(!fields || http::form::parse(fields->to_string()) == *fields);
}

const target url_target([](input& in) {
  const std::string start = in.PickValueInArray({"", "http://", "https://a/", "http://["});
  const std::string reference = in.ConsumeRandomLengthString();
  const std::string text = in.ConsumeRemainingBytesAsString();
  check_escapes_and_forms(reference);

  const http::url base = http::url::parse(start + text).value_or(*http::url::parse("http://me:pw@a/b/c?d"));
  check_url(base);
  const result<http::url> resolved = base.resolve(reference);
  if (!resolved) return;
  check_url(*resolved);
  if (!reference.contains("//")) check(resolved->origin() == base.origin());
  if (resolved->origin() != base.origin() && !reference.contains('@')) check(resolved->password().empty());
});

}  // namespace
}  // namespace sluice::fuzz::url_fuzz
