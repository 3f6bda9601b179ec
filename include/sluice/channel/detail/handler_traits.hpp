#pragma once

// Internal: what a handler's class shows of it.

#include <concepts>
#include <string_view>
#include <type_traits>

#include <sluice/channel/handler.hpp>

namespace sluice::detail {

/// The bits of the hooks whose types pass `Test`. One that is private or overloaded passes none.
template <class Handler, template <class> class Test>
constexpr unsigned hooks_where() {
  const auto bit = [](hook what, bool passes) { return passes ? bit_for(what) : 0U; };
  // clang-format off
  return bit(hook::added, requires { requires Test<decltype(&Handler::on_added)>::value; }) |
         bit(hook::active, requires { requires Test<decltype(&Handler::on_active)>::value; }) |
         bit(hook::read_complete, requires { requires Test<decltype(&Handler::on_read_complete)>::value; }) |
         bit(hook::input_closed, requires { requires Test<decltype(&Handler::on_input_closed)>::value; }) |
         bit(hook::input_recalled, requires { requires Test<decltype(&Handler::on_input_recalled)>::value; }) |
         bit(hook::writability_changed,
             requires { requires Test<decltype(&Handler::on_writability_changed)>::value; }) |
         bit(hook::flush, requires { requires Test<decltype(&Handler::on_flush)>::value; }) |
         bit(hook::output_closing, requires { requires Test<decltype(&Handler::on_output_closing)>::value; }) |
         bit(hook::shutdown, requires { requires Test<decltype(&Handler::on_shutdown)>::value; }) |
         bit(hook::inactive, requires { requires Test<decltype(&Handler::on_inactive)>::value; }) |
         bit(hook::removed, requires { requires Test<decltype(&Handler::on_removed)>::value; });
  // clang-format on
}

/// Only a hook that no class overrides has this type.
template <class Hook>
struct is_default_hook : std::is_same<Hook, void (handler::*)(context&)> {};

template <class Handler>
inline constexpr unsigned ignored_hooks = hooks_where<Handler, is_default_hook>();

template <class... Parameters, class Owner>
void match_callback(void (Owner::*)(context&, std::type_identity_t<Parameters>...));

template <class Hook, class... Parameters>
concept callback_of = requires(Hook member) { match_callback<Parameters...>(member); };

template <class Hook>
struct is_misdeclared_hook : std::bool_constant<!callback_of<Hook>> {};

/// Without `override`, a hook with other parameters would compile and never be called.
template <class Handler>
constexpr void check_hooks() {
  static_assert(hooks_where<Handler, is_misdeclared_hook>() == 0,
                "a hook such as on_active must be declared as void on_active(sluice::context&) override");
  static_assert(
      !requires { requires !callback_of<decltype(&Handler::on_error), const error&>; },
      "declare void on_error(sluice::context&, const sluice::error&) override");
}

template <class Handler, class Given>
constexpr bool is_sound_handler() {
  constexpr bool is_public = std::convertible_to<Handler*, handler*>;
  constexpr bool can_be_taken = std::constructible_from<Handler, Given>;
  static_assert(is_public, "derive publicly, as in class mine : public sluice::reader<Message>");
  static_assert(can_be_taken,
                "this handler cannot be copied or moved in: use std::move, or add it by std::make_unique");
  check_hooks<Handler>();
  return is_public && can_be_taken;
}

template <class Owner>
Owner* owner_of_on_write(void (Owner::*)(context&, chain));
template <class Owner>
Owner* owner_of_on_write(void (Owner::*)(context&, chain&&));
template <class Owner, class Member>
Owner* owner_of(Member Owner::*);

/// A `frame_in_place` knows nothing of an `on_write` in a class that derives from its own.
template <class Handler>
concept frames_in_place = requires(Handler framer, char* out) {
  out = framer.frame_in_place(std::string_view(), out);
  {
    owner_of(&Handler::frame_in_place)
  } -> std::convertible_to<decltype(owner_of_on_write(&Handler::on_write))>;
};

template <class Handler>
concept gathers_in_place = requires(Handler gatherer, buffer* into) {
  into = gatherer.gathering();
  { owner_of(&Handler::gathering) } -> std::convertible_to<decltype(owner_of_on_write(&Handler::on_write))>;
};

}  // namespace sluice::detail
