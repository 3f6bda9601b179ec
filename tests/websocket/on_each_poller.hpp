#pragma once

#include <tuple>

#include "support/both_pollers.hpp"

namespace sluice::test {

/// As `both_pollers`, for a suite that has a parameter of its own. Instantiate it with `with_each_poller`.
template <class Variant>
class on_each_poller : public ::testing::TestWithParam<std::tuple<Variant, poller_kind>> {
 protected:
  void SetUp() override {
    if (one_loop().poller != std::get<1>(this->GetParam())) GTEST_SKIP() << "this kernel refuses io_uring";
  }

  static const Variant& variant() { return std::get<0>(on_each_poller::GetParam()); }

  /// A fixture's members may use it also in a run that is then skipped.
  static loop_options one_loop() {
    static const poller_kind best = loop_group(1).poller();
    loop_options options{.threads = 1};
    options.poller =
        std::get<1>(on_each_poller::GetParam()) == poller_kind::epoll ? poller_kind::epoll : best;
    return options;
  }
};

template <class... Variants>
auto with_each_poller(Variants... variants) {
  return ::testing::Combine(::testing::Values(variants...),
                            ::testing::Values(poller_kind::epoll, poller_kind::io_uring));
}

inline std::string name_with_poller(
    const ::testing::TestParamInfo<std::tuple<std::string, poller_kind>>& run) {
  return std::get<0>(run.param) + "_" + std::string(to_string(std::get<1>(run.param)));
}

}  // namespace sluice::test
