// Sluice's side of the series that vary the server. A connection's first line, which is sent back, names its
// pipeline, as in "readers 30". So one warm server races at every point.

#include <map>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <string>

#include <sluice/http.hpp>

#include "command_line.hpp"
#include "user_codec.hpp"

namespace {

namespace http = sluice::http;
using sluice::context;
using sluice::pipeline;
using sluice::pipeline_builder;

struct passing_reader : sluice::reader<std::string> {
  void on_read(context& ctx, std::string line) override { ctx.pass(std::move(line)); }
};

struct passing_duplex : passing_reader, sluice::writer<sluice::chain> {
  void on_write(context& ctx, sluice::chain line) override { ctx.write(std::move(line)); }
};

template <class Handler>
pipeline_builder lines_through(std::size_t handlers) {
  return [handlers](pipeline& p) {
    p.add(sluice::line_codec()).add(sluice::string_decoder());
    for (std::size_t i = 0; i < handlers; ++i) p.add(Handler());
    p.add([](context& ctx, std::string line) { ctx.write(std::move(line)); });
  };
}

user older(user person) {
  ++person.age;
  return person;
}

struct birthday : sluice::reader<user> {
  void on_read(context& ctx, user person) override { ctx.write(older(std::move(person))); }
};

sluice::task<> birthdays(sluice::message_stream<user>& client) {
  while (auto person = co_await client.read()) co_await client.write(older(std::move(*person)));
}

auto birthday_on(sluice::executor& worker) {
  return [&worker](context& ctx, user person) {
    worker.execute([client = ctx.channel(), person = std::move(person)]() mutable {
      client.write(older(std::move(person)));
    });
  };
}

template <class MakeHandler>
pipeline_builder users_to(MakeHandler make) {
  return [make](pipeline& p) { p.add(sluice::length_field_codec()).add(user_codec()).add(make()); };
}

/// The paths are "/api/things0000" and so on, with `ending`. `make_route` is given those four digits.
http::router numbered_routes(std::size_t count, const std::string& ending,
                             http::route (*make_route)(const std::string&)) {
  http::router routes;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string number = std::to_string(10'000 + i).substr(1);
    routes.get(std::string("/api/things").append(number).append(ending), make_route(number));
  }
  return routes;
}

http::route at_once(const std::string& number) {
  return [number](const http::request&) { return http::response(200, "text/plain", number); };
}

http::route from_a_coroutine(const std::string& number) {
  return [number](const http::request&) -> sluice::task<http::response> {
    co_return http::response(200, "text/plain", number);
  };
}

http::route with_parameters(const std::string& number) {
  return [number](const http::request& asked) {
    return http::response(200, "text/plain", number + asked.parameter("id") + asked.parameter("part"));
  };
}

pipeline_builder make_shape(const std::string& line, sluice::executor& worker) {
  std::string name;
  std::size_t count = 0;
  std::istringstream(line) >> name >> count;

  if (name == "readers") return lines_through<passing_reader>(count);
  if (name == "duplex") return lines_through<passing_duplex>(count);
  if (name == "callback") return users_to([] { return birthday(); });
  if (name == "coroutine") return users_to([] { return sluice::coroutine(birthdays); });
  if (name == "offloaded") return users_to([&worker] { return sluice::offload(worker, birthday()); });
  if (name == "other_thread") return users_to([&worker] { return birthday_on(worker); });
  if (name == "routes") return http::serve(numbered_routes(count, "/summary", at_once));
  if (name == "coroutine_routes") return http::serve(numbered_routes(count, "/summary", from_a_coroutine));
  if (name == "parameter_routes")
    return http::serve(numbered_routes(count, "/:id/parts/:part", with_parameters));
  if (name == "offloaded_routes") {
    return [&worker, routes = numbered_routes(count, "/summary", at_once)](pipeline& p) {
      p.add(http::server_codec()).add(sluice::offload(worker, routes.handler()));
    };
  }
  throw std::invalid_argument("no shape is named " + name);
}

/// Makes each shape once, so that its connections share their routes as in any server.
class shapes {
 public:
  explicit shapes(sluice::executor& worker) : worker_(worker) {}

  const pipeline_builder& named(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    if (!made_.contains(line)) made_.emplace(line, make_shape(line, worker_));
    return made_.at(line);
  }

 private:
  sluice::executor& worker_;
  std::mutex mutex_;
  std::map<std::string, pipeline_builder> made_;
};

class shape_chooser : public sluice::reader<sluice::bytes> {
 public:
  explicit shape_chooser(shapes& known) : known_(&known) {}

  void on_read(context& ctx, sluice::bytes input) override {
    line_ += input.view();
    if (!line_.ends_with('\n')) return;
    ctx.write(std::string_view(line_));
    known_->named(line_)(ctx.pipeline().remove(ctx));
  }

 private:
  shapes* known_;
  std::string line_;
};

void run(const example::flags& given) {
  sluice::worker worker;
  shapes known(worker.next());
  example::serve(given, [&](pipeline& p) { p.add(shape_chooser(known)); });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Gives each connection the pipeline that its first line names.", run);
}
