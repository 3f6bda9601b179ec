#include <sluice/base/descriptor.hpp>

#include "base/socket_calls.hpp"

namespace sluice {

void descriptor::close() const noexcept { detail::sockets().close(number_); }

}  // namespace sluice
