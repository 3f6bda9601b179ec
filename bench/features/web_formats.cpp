#include <sluice/http/cookie.hpp>
#include <sluice/http/event_stream.hpp>
#include <sluice/http/form.hpp>
#include <sluice/http/multipart.hpp>

#include "features/jobs.hpp"

namespace bench {

/// A message is a part, and the variant is the boundary.
void jobs::multipart(pass& run) {
  sluice::http::multipart_parser parser("multipart/form-data; boundary=" + std::string(run.variant));
  for (const std::string& piece : run.pieces) {
    auto input = sluice::bytes::copy_of(piece);
    while (const auto event = parser.next(input)) {
      if (const auto* head = std::get_if<sluice::http::part_head>(&*event)) run.count(head->name.size());
      if (const auto* data = std::get_if<sluice::bytes>(&*event)) run.seen.sum += data->size();
    }
  }
  parser.finish();
}

void jobs::form(pass& run) {
  for (const std::string& text : run.pieces) {
    const sluice::http::form parsed = sluice::http::form::parse(text).value();
    std::size_t size = 0;
    for (const auto& [name, value] : parsed) size += name.size() + value.size();
    run.count(size);
  }
}

void jobs::cookies(pass& run) {
  for (const std::string& text : run.pieces) {
    std::size_t size = 0;
    for (const auto& [name, value] : sluice::http::parse_cookies(text)) size += name.size() + value.size();
    run.count(size);
  }
}

void jobs::events(pass& run) {
  for (const std::string& text : run.pieces)
    run.count(sluice::http::format_event({.data = text, .type = "update"}).size());
}

}  // namespace bench
