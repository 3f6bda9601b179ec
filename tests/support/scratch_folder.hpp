#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include <sluice/base/address.hpp>

namespace sluice::test {

/// An empty folder that goes with all that it holds.
class scratch_folder {
 public:
  scratch_folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("no folder could be made");
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  const std::string& path() const noexcept { return path_; }
  std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }
  address socket(std::string_view name = "socket") const { return address::unix_socket(*this / name); }

  /// Makes the folders on the way too. Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const {
    const std::filesystem::path written = *this / name;
    std::filesystem::create_directories(written.parent_path());
    std::ofstream(written) << content;
    return written;
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "sluice-XXXXXX";
};

}  // namespace sluice::test
