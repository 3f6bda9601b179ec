#include <sluice/channel/message.hpp>

#include <cxxabi.h>

#include <cstdlib>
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

stored_message::stored_message(detail::message_ref message)
    : any_message(message), home_(detail::take_block(message.type->size + message.type->alignment - 1)) {
  message_.address = home_->data();
  std::size_t room = home_->capacity;
  std::align(message.type->alignment, message.type->size, message_.address, room);
  message.type->move_to(message.address, message_.address);
}

stored_message& stored_message::operator=(stored_message&& other) noexcept {
  stored_message replaced(std::move(other));
  std::swap(message_, replaced.message_);
  std::swap(home_, replaced.home_);
  return *this;
}

}  // namespace sluice
