#pragma once

// Bytes as RFC 1928 and RFC 1929 lay them out.

#include <gmock/gmock.h>

#include <sluice/socks.hpp>
#include <sluice/testing/split_checker.hpp>

#include "socks/printer.hpp"
#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::check_splits;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using testing::output_end;

inline const std::string plain_greeting = "\5\1\0"s;
inline const std::string plain_choice = "\5\0"s;
inline const std::string login_of_ada = "\1\3ada\6secret";
inline const std::string connect_start = "\5\1\0"s;
inline const std::string ipv4_bytes = "\1\12\0\0\7\0\120"s;                           // 10.0.0.7:80
inline const std::string ipv6_bytes = "\4\375" + std::string(14, '\0') + "\1\1\273";  // [fd00::1]:443

inline std::string name_bytes(const std::string& name) {
  return "\3"s + static_cast<char>(name.size()) + name + "\1\273";
}

inline std::string reply_bytes(int code) { return "\5"s + static_cast<char>(code) + "\0\1\0\0\0\0\0\0"s; }

inline std::string in_a_row(std::initializer_list<std::string_view> parts) {
  std::string all;
  for (const std::string_view each : parts) all += each;
  return all;
}

inline endpoint at(std::string_view where) { return endpoint::parse(where).value(); }

}  // namespace sluice::test
