#pragma once

// The servers whose costs are counted, here and in tests/sharing, and what their clients say.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/base/address.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/loop/loop_group.hpp>

namespace sluice::test {

/// Every reply has this once, whatever its protocol, so a client need only count.
inline constexpr std::string_view payload = "Hello, World! This has 32 bytes.";

struct surroundings {
  loop_group& loops;
  scheduler& workers;
  address backend = {};
};

using pipeline_maker = std::function<pipeline_builder(const surroundings&)>;

struct service {
  std::string name;
  pipeline_maker make_pipeline;

  /// A connection's requests are numbered from 0.
  std::function<std::string(unsigned number)> request;

  /// What goes before the first.
  std::string opening = {};

  /// How many requests a client sends at once.
  unsigned batch = 64;
  bool is_secure = false;
  bool uses_workers = false;

  /// The server that this one asks in turn, if any.
  pipeline_maker make_backend = {};
};

/// Answers lines of `payload`, with these handlers behind a line codec and a string decoder.
service line_service(std::string name, std::function<void(pipeline&, const surroundings&)> add_handlers);
service line_service();
service http_service();
service http2_service();
service redis_service();

/// Those that answer on the connection's loop.
std::vector<service> local_services();

/// It needs `openat2`, which valgrind lacks.
service file_service();

/// Those that answer from `surroundings::workers`.
service offloaded_service();
service other_thread_service();

/// Those that have each line answered by their backend, through one client that all loops share.
std::vector<service> client_services();

/// Those whose one message has `size` bytes.
std::vector<service> bulk_services(std::size_t size);

}  // namespace sluice::test
