#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace bench {

/// What these programs use of CLI11, which is slow to compile and so is compiled once. A name without dashes
/// is a required positional argument. A value keeps what it has as its default, and must outlive `parse`.
class command_line {
 public:
  explicit command_line(const std::string& description);
  ~command_line();

  void add_flag(const std::string& name, bool& value, const std::string& help);
  void add_text(const std::string& name, std::string& value, const std::string& help);
  void add_choice(const std::string& name, std::string& value, const std::vector<std::string>& choices);
  void add_port(std::uint16_t& value, const std::string& help);
  void add_count(const std::string& name, std::size_t& value, std::size_t most, const std::string& help);
  void add_seconds(double& value, double most, const std::string& help);

  void forbid_together(const std::string& name, const std::vector<std::string>& others);
  void require_together(const std::string& name, const std::string& other);

  /// Ends the program after `--help` or a mistake.
  void parse(int argc, char** argv);

 private:
  struct application;

  std::unique_ptr<application> app_;
};

template <class Value>
std::vector<std::string> names_in(const std::map<std::string, Value>& table) {
  std::vector<std::string> names;
  for (const auto& [name, value] : table) names.push_back(name);
  return names;
}

}  // namespace bench
