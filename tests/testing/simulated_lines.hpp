#pragma once

// A line server and its client, as a user would write them.

#include <memory>
#include <string>
#include <vector>

#include <sluice/sluice.hpp>

namespace sluice::test {

inline void add_echo(pipeline& p) {
  p.add([](context& ctx, std::string line) { ctx.write(line); });
}

inline server serve_lines(loop_group& loops, std::string_view where,
                          const pipeline_builder& add_last = add_echo) {
  return server_bootstrap(loops)
      .pipeline([add_last](pipeline& p) { add_last(p.add(line_codec()).add(string_decoder())); })
      .bind(where)
      .get();
}

struct line_client {
  line_client(loop_group& loops, std::string_view to, const address& from = {})
      : connection(
            client_bootstrap(loops)
                .local_address(from)
                .pipeline([kept = lines](pipeline& p) {
                  p.add(line_codec()).add(string_decoder());
                  p.add([kept](context& /*ctx*/, std::string line) { kept->push_back(std::move(line)); });
                })
                .connect(to)
                .get()) {}

  std::shared_ptr<std::vector<std::string>> lines = std::make_shared<std::vector<std::string>>();
  channel connection;
};

}  // namespace sluice::test
