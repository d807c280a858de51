#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "sim/core/error.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace stepsim {

/// Reads a file piece by piece, and unpacks it if it is gzipped.
class GzipReader {
 public:
  /// The path `-` is the standard input. `blame` is where the path was given.
  GzipReader(const std::filesystem::path& path, const Position& blame);

  /// Appends `count` bytes, or all that are left. Returns how many. `place` names the file in an error.
  std::size_t append_to(std::string& buffer, std::size_t count, const Position& place);

  [[nodiscard]] std::uint64_t delivered() const { return delivered_; }

 private:
  struct Close {
    void operator()(gzFile_s* file) const;
  };

  std::unique_ptr<gzFile_s, Close> file_;
  std::uint64_t delivered_ = 0;
};

}  // namespace stepsim
