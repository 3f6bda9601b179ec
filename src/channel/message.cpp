#include <sluice/channel/message.hpp>

namespace sluice {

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
