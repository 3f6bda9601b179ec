// Answers each user with the same user, a year older.

#include "command_line.hpp"
#include "user_codec.hpp"

struct birthday : sluice::reader<user> {
  void on_read(sluice::context& ctx, user person) override {
    ++person.age;
    ctx.write(std::move(person));
  }
};

int main(int argc, char** argv) {
  return example::serve(
      argc, argv, "Answers each user with the same user, a year older.",
      [](sluice::pipeline& p) { p.add(sluice::length_field_codec()).add(user_codec()).add(birthday()); });
}
