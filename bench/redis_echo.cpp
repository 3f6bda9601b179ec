// Sluice's side of the row for the Redis codec. It answers ECHO.

#include <sluice/redis.hpp>

#include "command_line.hpp"

namespace {

namespace redis = sluice::redis;

struct echo : sluice::reader<redis::command> {
  void on_read(sluice::context& ctx, redis::command asked) override {
    const bool known = asked.size() == 2 && asked.is("ECHO");
    ctx.write(known ? redis::value(asked.share(1)) : redis::value::error("ERR unknown command"));
  }
};

}  // namespace

int main(int argc, char** argv) {
  return example::serve(argc, argv, "Answers Redis's ECHO.",
                        [](sluice::pipeline& p) { p.add(redis::server_codec()).add(echo()); });
}
