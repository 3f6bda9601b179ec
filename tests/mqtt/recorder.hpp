#pragma once

#include <functional>
#include <utility>

#include <sluice/mqtt.hpp>

namespace sluice::test {

/// Gives each packet that a codec passes on to a function, as one type.
class packet_recorder final : public reader<any_message>, public observer<mqtt::disconnect> {
 public:
  explicit packet_recorder(std::function<void(context&, mqtt::packet)> take) : take_(std::move(take)) {}

  void on_event(context& ctx, const mqtt::disconnect& farewell) override { take_(ctx, farewell); }
  void on_read(context& ctx, any_message any) override {
    take_one_of(ctx, any, std::type_identity<mqtt::packet>());
  }

 private:
  template <class... Packets>
  void take_one_of(context& ctx, const any_message& any,
                   std::type_identity<std::variant<Packets...>> /*all*/) {
    ((any.get_if<Packets>() ? take_(ctx, std::move(*any.get_if<Packets>())) : void()), ...);
  }

  std::function<void(context&, mqtt::packet)> take_;
};

/// Writes it as its own type.
inline void write_packet(const channel& to, const mqtt::packet& any) {
  std::visit([&](const auto& one) { to.write(one); }, any);
}

}  // namespace sluice::test
