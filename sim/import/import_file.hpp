#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/core/error.hpp"

namespace stepsim {

/// A file that is to be imported. Only its start is read until an importer asks for its text.
class ImportFile {
 public:
  static constexpr std::size_t start_bytes = 1 << 16;
  static constexpr std::size_t largest_text = 1 << 28;

  /// `-` is standard input. That, like any pipe, is read whole.
  explicit ImportFile(const std::filesystem::path& path);
  /// A file that exists only in memory.
  ImportFile(const std::string& name, std::string bytes);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Whether `path()` can be opened again, which a pipe cannot.
  [[nodiscard]] bool is_on_disk() const { return is_on_disk_; }
  [[nodiscard]] const Source& source() const { return *source_; }
  [[nodiscard]] Position position(int line = 0, int column = 0) const { return {source_, line, column}; }

  /// The first `start_bytes`, unpacked if the file is gzipped.
  [[nodiscard]] std::string_view start() const { return std::string_view(bytes_).substr(0, start_bytes); }
  /// All of it, unpacked and as UTF-8. Throws if it is not text.
  [[nodiscard]] const std::string& text() const;
  /// For a parser that cannot take the largest text. `noun` is what the file is: "a script".
  void check_size(std::size_t most_mebibytes, std::string_view noun) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<const Source> source_;
  bool is_on_disk_ = false;
  std::string bytes_;  ///< Of a file on disk, only its start.
  mutable std::optional<std::string> text_;
};

/// Throws if a parser has gone so deep that the file cannot be a real one, long before the stack would overflow.
void check_nesting(int depth);

}  // namespace stepsim
