#include <sluice/redis/push.hpp>

#include <sluice/base/error.hpp>

namespace sluice::redis {

std::string_view push::kind() const {
  const std::span<const value> all = content_.elements();
  return !all.empty() && all.front().is_text() ? all.front().text() : std::string_view();
}

bool push::is_message() const {
  const std::size_t size = content_.elements().size();
  return kind() == "pmessage" ? size == 4 : size == 3 && (kind() == "message" || kind() == "smessage");
}

std::span<const value> push::fields() const {
  if (!is_message()) throw error(errc::malformed, "read a push as a message", "it is of another kind");
  return content_.elements().subspan(1);
}

std::string_view push::topic() const { return fields().last(2).front().text(); }
std::string_view push::payload() const { return fields().back().text(); }
std::string_view push::pattern() const { return fields().size() == 3 ? fields().front().text() : ""; }

}  // namespace sluice::redis
