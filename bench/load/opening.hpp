#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "load/protocol.hpp"
#include "load/script.hpp"

namespace bench {

/// Takes the answer to an opening off the front of `received`, and returns whether it is now whole. Throws
/// if it is wrong.
using answer_check = std::function<bool(std::string_view& received)>;

/// Sends `opening` first, and holds the requests of `rest` back until it has been answered.
std::unique_ptr<conversation> after_opening(std::string opening, answer_check take_answer,
                                            std::unique_ptr<conversation> rest);

/// The same, where the answer is known in advance.
std::unique_ptr<conversation> after_opening(exchange opening, std::unique_ptr<conversation> rest);

}  // namespace bench
