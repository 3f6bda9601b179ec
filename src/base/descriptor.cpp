#include <sluice/base/descriptor.hpp>

#include <unistd.h>

namespace sluice {

// Linux releases the descriptor even when close reports an error, so there is nothing to retry.
void descriptor::close() const noexcept { ::close(number_); }

}  // namespace sluice
