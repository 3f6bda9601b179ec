#include <sluice/redis/detail/command_builder.hpp>

#include "redis/syntax.hpp"

namespace sluice::redis::detail {

/// The first header is known last, so room for it stays free at the front.
void command_builder::add_text(std::string_view text) {
  const std::size_t front = count_++ == 0 ? longest_header : 0;
  char* const start = wire_.prepare(front + longest_header + text.size() + line_end.size()).data();
  const char* const end = put_header(start + front, '$', static_cast<std::int64_t>(text.size()));
  wire_.commit(static_cast<std::size_t>(end - start));
  wire_.write(text).write(line_end);
}

encoded_command command_builder::finish() && {
  if (count_ == 0) return {};
  const header first('*', count_);
  wire_.skip(longest_header - first.view().size());
  for (std::size_t offset = 0; const char each : first.view())
    wire_.set<std::uint8_t>(offset++, static_cast<std::uint8_t>(each));
  return {std::move(wire_)};
}

}  // namespace sluice::redis::detail
