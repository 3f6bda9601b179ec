#pragma once

#include <gtest/gtest.h>

#include <system_error>

#include <sluice/base/error.hpp>

namespace sluice::test {

/// The error that `action` throws. If it throws none, the test fails and the error has no code.
template <class Action>
error thrown_by(Action action) {
  try {
    action();
  } catch (const error& thrown) {
    return thrown;
  }
  ADD_FAILURE() << "nothing was thrown";
  return {std::error_code(), "nothing was thrown"};
}

}  // namespace sluice::test
