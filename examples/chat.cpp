// Sends each line to every other client. A client that stops reading is dropped, and holds nobody up.

#include "command_line.hpp"

struct chatter : sluice::reader<sluice::bytes> {
  explicit chatter(sluice::channel_group everybody) : room(std::move(everybody)) {}

  void on_active(sluice::context& ctx) override { room.add(ctx.channel()); }
  void on_read(sluice::context& ctx, sluice::bytes line) override {
    room.broadcast_from(ctx.channel(), std::move(line));
  }

  sluice::channel_group room;
};

int main(int argc, char** argv) {
  const sluice::channel_group room;
  return example::serve(argc, argv, "Sends each line to every other client.",
                        [&](sluice::pipeline& p) { p.add(sluice::line_codec()).add(chatter(room)); });
}
