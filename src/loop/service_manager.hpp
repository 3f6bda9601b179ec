#pragma once

#include <string_view>

namespace sluice::detail {

/// Sends a state such as "READY=1" to systemd, as sd_notify(3) does, if NOTIFY_SOCKET asks for that. A
/// failure is logged.
void notify_service_manager(std::string_view state);

}  // namespace sluice::detail
