#include "support/command_line.hpp"

#include <CLI/CLI.hpp>

#include <cstdlib>

namespace bench {
namespace {

template <class Value>
CLI::Option* add_option(CLI::App& app, const std::string& name, Value& value, const std::string& help) {
  return app.add_option(name, value, help)->required(!name.starts_with('-'))->capture_default_str();
}

}  // namespace

struct command_line::application : CLI::App {
  using App::App;
};

command_line::command_line(const std::string& description)
    : app_(std::make_unique<application>(description)) {}

command_line::~command_line() = default;

void command_line::add_flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void command_line::add_text(const std::string& name, std::string& value, const std::string& help) {
  add_option(*app_, name, value, help);
}

void command_line::add_choice(const std::string& name, std::string& value,
                              const std::vector<std::string>& choices) {
  add_option(*app_, name, value, "")->check(CLI::IsMember(choices));
}

void command_line::add_port(std::uint16_t& value, const std::string& help) {
  add_option(*app_, "--port", value, help);
}

void command_line::add_count(const std::string& name, std::size_t& value, std::size_t most,
                             const std::string& help) {
  add_option(*app_, name, value, help)->check(CLI::Range(std::size_t{1}, most));
}

void command_line::add_seconds(double& value, double most, const std::string& help) {
  add_option(*app_, "--seconds", value, help)->check(CLI::Range(0.001, most));
}

void command_line::forbid_together(const std::string& name, const std::vector<std::string>& others) {
  for (const std::string& other : others) app_->get_option(name)->excludes(other);
}

void command_line::require_together(const std::string& name, const std::string& other) {
  app_->get_option(name)->needs(other);
  app_->get_option(other)->needs(name);
}

void command_line::parse(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::ParseError& outcome) {
    std::exit(app_->exit(outcome));  // NOLINT(concurrency-mt-unsafe): no thread has been started yet.
  }
}

}  // namespace bench
