#include <sluice/base/detail/type_name.hpp>

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace sluice {

std::string detail::name_of(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : type.name();
  const auto shorten = [&](std::string_view spelt_out, std::string_view usual) {
    for (auto at = name.find(spelt_out); at != std::string::npos; at = name.find(spelt_out, at)) {
      name.replace(at, spelt_out.size(), usual);
    }
  };
  shorten("std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string");
  shorten("(anonymous namespace)::", "");
  return name;
}

}  // namespace sluice
