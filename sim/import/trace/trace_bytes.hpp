#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/core/error.hpp"
#include "sim/files/gzip.hpp"

namespace stepsim {

/// The content of a trace, piece by piece, since it may be larger than the memory.
class TraceBytes {
 public:
  /// A good count to ask for.
  static constexpr std::size_t block_bytes = std::size_t{1} << 20U;

  /// A file, plain or gzipped. `blame` is where the path was given.
  TraceBytes(const std::filesystem::path& path, const Position& blame);
  /// Plain bytes in memory, which must outlive this.
  TraceBytes(std::string name, std::string_view bytes);

  /// Appends `count` bytes, or all that are left. Returns how many.
  std::size_t append_to(std::string& buffer, std::size_t count);

  [[nodiscard]] Position position(int line = 0, int column = 0) const { return {source_, line, column}; }

 private:
  std::shared_ptr<const Source> source_;
  std::optional<GzipReader> file_;
  std::string_view memory_;
};

}  // namespace stepsim
