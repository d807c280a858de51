#include "sim/files/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "sim/core/units.hpp"
#include "sim/files/text.hpp"

namespace stepsim {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string last_error() {
  return std::generic_category().message(errno);
}

std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::string text_of_file(const std::filesystem::path& path, const Position& blame, std::size_t most_bytes) {
  const auto error = [&](std::string_view reason) {
    return InputError(blame, fmt::format("cannot read '{}': {}", path.string(), reason));
  };
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) throw error(last_error() + "; check the path");
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), count);
    if (bytes.size() > most_bytes)
      throw error(
          fmt::format("it is over the limit of {} for such a file", pretty(Bytes(static_cast<double>(most_bytes)))));
  }
  if (std::ferror(file.get()) != 0) throw error(last_error());
  return as_utf8(bytes, Position::of(path.string()));
}

}  // namespace

std::string read_text(const std::filesystem::path& path, const Position& blame, std::size_t most_bytes,
                      const InputFiles& inputs) {
  return *inputs.once<std::string>(path, [&] { return text_of_file(path, blame, most_bytes); });
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, const Position& place) {
  std::error_code fault;
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, fault)) {
    std::error_code ignored;
    if (entry.is_regular_file(ignored) && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  }
  if (fault) throw InputError(place, fmt::format("cannot be read: {}", fault.message()));
  std::ranges::sort(files);
  return files;
}

void check_writable(const std::filesystem::path& path, const InputFiles& inputs) {
  inputs.protect_from(path);
  std::error_code ignored;
  const bool is_other = std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored);
  if (!is_other && ::access(folder_of(path).c_str(), W_OK) == 0) return;
  throw InputError({}, fmt::format("cannot write '{}': {}; name another file with -o", path.string(),
                                   is_other ? "it is not an ordinary file" : last_error()));
}

void write_atomically(const std::filesystem::path& path, std::string_view content, const InputFiles& inputs) {
  inputs.protect_from(path);
  std::error_code ignored;
  const bool is_link = std::filesystem::is_symlink(path, ignored) && std::filesystem::is_regular_file(path, ignored);
  const std::filesystem::path target = is_link ? std::filesystem::canonical(path) : path;
  const std::filesystem::path partial =
      folder_of(target) / fmt::format(".{}.{}.partial", target.filename().string(), ::getpid());
  const File file(std::fopen(partial.c_str(), "wb"));
  const bool written = file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                       std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0;
  if (written && std::rename(partial.c_str(), target.c_str()) == 0) return;
  const std::string reason = last_error();
  static_cast<void>(std::remove(partial.c_str()));
  throw std::runtime_error(
      fmt::format("cannot write '{}': {}; any older file there is unharmed", path.string(), reason));
}

std::filesystem::path resolve_path(std::string_view path, const Position& position) {
  if (!position.source) return path;
  const std::filesystem::path beside = std::filesystem::path(position.source->folder) / path;
  // A path on the command line acts as if the file had given it, but may also be as the shell completed it.
  std::error_code ignored;
  const bool as_typed = position.line == 0 && !std::filesystem::exists(beside, ignored);
  return as_typed ? std::filesystem::path(position.source->current_folder) / path : beside;
}

std::filesystem::path from_any_folder(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  // The file keeps its own name even if it is a link, since a name can tell a trace's format or its rank.
  const std::filesystem::path folder = std::filesystem::weakly_canonical(absolute.parent_path(), error);
  return error ? path : folder / absolute.filename();
}

}  // namespace stepsim
