#pragma once

// The protocol of rpc and rpc_client. A frame is big-endian: u32(4 + name length), u32(age), name.

#include <cstdint>
#include <string>

#include <sluice/sluice.hpp>

struct user {
  std::uint32_t age;
  std::string name;
};

/// Goes behind a `length_field_codec`, which deals with the length.
struct user_codec : sluice::message_decoder<sluice::bytes&&, user>, sluice::encoder<user&&> {
  user decode(sluice::bytes&& frame) override {
    return {.age = frame.read<std::uint32_t>(), .name = frame.to_string()};
  }
  void encode(user&& person, sluice::buffer& out) override {
    out.write<std::uint32_t>(person.age).write(std::move(person.name));
  }
};
