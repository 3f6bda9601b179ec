// The multipart parser at any split, and against the parts that a body was made of.

#include <sluice/http/multipart.hpp>

#include "../../tests/http/multipart_decoder.hpp"
#include "harness.hpp"

namespace sluice::fuzz::multipart_fuzz {
namespace {

/// The start of the delimiter recurs within it.
constexpr std::string_view mixed_type = "multipart/mixed; boundary=-B";

/// Pieces depend on the split, so this passes on whole parts.
struct part_gatherer : reader<http::multipart_event> {
  void on_read(context& ctx, http::multipart_event event) override {
    if (const auto* head = std::get_if<http::part_head>(&event)) {
      check(head->file_name.value_or("").find_first_of("/\\") == std::string::npos);
      text = head->name + "|" + head->file_name.value_or("") + "|" + head->content_type + "|";
    } else if (const auto* data = std::get_if<bytes>(&event)) {
      check(!data->empty());
      text += data->view();
    } else {
      ctx.pass(std::exchange(text, {}));
    }
  }

  std::string text;
};

void check_any_stream(input& in) {
  const http::multipart_options options{.max_head = 8 * draw_limit(in), .max_parts = draw_limit(in)};
  const std::string_view type = in.ConsumeBool() ? mixed_type : "multipart/form-data; boundary=-B";
  decode_stream(in, [&](pipeline& p) { p.add(test::multipart_decoder(type, options)).add(part_gatherer()); });
}

/// From the delimiter's own characters, so that near misses are common.
std::string draw_part_data(input& in) {
  std::string data;
  for (std::size_t count = draw_limit(in); count != 0; --count) {
    data += in.PickValueInArray({"\r", "\n", "-", "B", "\r\n--"});
  }
  return ("\r\n" + data).contains("\r\n---B") ? "" : data;
}

void check_round_trip(input& in) {
  results sent(in.ConsumeIntegralInRange<std::size_t>(0, 3));
  std::string body;
  for (std::string& data : sent) {
    data = draw_part_data(in);
    body.append("---B\r\n\r\n").append(data).append("\r\n");
  }
  body += "---B--";

  http::multipart_parser parser(mixed_type);
  results received;
  for (bytes rest = bytes::copy_of(body); !rest.empty();) {
    bytes piece = rest.take(std::min(1 + draw_limit(in), rest.size()));
    while (const auto event = parser.next(piece)) {
      if (std::holds_alternative<http::part_head>(*event)) received.emplace_back();
      if (const auto* data = std::get_if<bytes>(&*event)) received.back() += data->view();
    }
  }
  parser.finish();
  check_equal(received, sent);
}

const target multipart_target([](input& in) {
  in.ConsumeBool() ? check_any_stream(in) : check_round_trip(in);
});

}  // namespace
}  // namespace sluice::fuzz::multipart_fuzz
