#pragma once

#include <string>
#include <typeinfo>

namespace sluice::detail {

/// As a programmer would write it.
std::string name_of(const std::type_info& type);

}  // namespace sluice::detail
