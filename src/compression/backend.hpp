#pragma once

// What each library has to do. `run` moves the fronts of `input` and `room` past what it read and wrote.

#include <concepts>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/compression/compressor.hpp>
#include <sluice/compression/decompressor.hpp>

namespace sluice::compression::detail {

enum class goal : std::uint8_t { consume, flush, finish };

/// Not movable, since zlib's state points back at its owner.
class backend {
 public:
  backend() = default;
  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  virtual void reset() = 0;
};

class compressing_backend : public backend {
 public:
  /// Returns whether the goal is reached. If not, it is called again with the same goal.
  virtual bool run(std::string_view& input, std::span<char>& room, goal wanted) = 0;
};

class decompressing_backend : public backend {
 public:
  /// Makes progress if there is both input and room, and never goes past the end of a stream.
  virtual result<place> run(std::string_view& input, std::span<char>& room) = 0;

  /// Gets ready for input that follows the end, or says that the format allows none.
  virtual bool go_past_end() = 0;
};

struct range {
  int least;
  int most;
};

/// The options that the two functions get are within the ranges.
struct library {
  range levels;
  range window_bits;
  std::unique_ptr<compressing_backend> (*start_compressing)(format, const compressor_options&);
  std::unique_ptr<decompressing_backend> (*start_decompressing)(format, const decompressor_options&);
};

template <std::derived_from<compressing_backend> Backend>
std::unique_ptr<compressing_backend> start(format kind, const compressor_options& options) {
  return std::make_unique<Backend>(kind, options);
}

template <std::derived_from<decompressing_backend> Backend>
std::unique_ptr<decompressing_backend> start(format kind, const decompressor_options& options) {
  return std::make_unique<Backend>(kind, options);
}

extern const library zlib_library;
extern const library zstd_library;
extern const library brotli_library;

const library& library_of(format kind) noexcept;

error bad_input(format kind, errc code, std::string_view cause);
error window_too_large(format kind, int max_window_bits);

/// Owns the state that a library made, which is null only for lack of memory.
template <class State, auto Free>
class owned {
 public:
  explicit owned(State* made) : state_(made) {
    if (!made) throw std::bad_alloc();
  }

  State* get() const noexcept { return state_.get(); }

 private:
  struct deleter {
    void operator()(State* state) const noexcept { Free(state); }
  };

  std::unique_ptr<State, deleter> state_;
};

}  // namespace sluice::compression::detail
