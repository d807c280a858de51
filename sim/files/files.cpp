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

namespace stepsim {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string last_error() {
  return std::generic_category().message(errno);
}

void append_utf8(std::string& text, unsigned code) {
  constexpr std::array<unsigned, 3> thresholds{0x80, 0x800, 0x10000};
  const auto trailing = static_cast<unsigned>(std::ranges::upper_bound(thresholds, code) - thresholds.begin());
  const unsigned lead = trailing == 0 ? 0 : 0xff80U >> trailing;
  text += static_cast<char>(lead | code >> (6 * trailing));
  for (unsigned left = trailing; left > 0; --left)
    text += static_cast<char>(0x80U | (code >> (6 * (left - 1)) & 0x3fU));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if (code >> 10U == 0x36 && at + 3 < bytes.size())
      code = 0x10000 + ((code & 0x3ffU) << 10U) + (unit(at += 2) & 0x3ffU);
    append_utf8(text, code);
  }
  return text;
}

bool is_utf8(std::string_view text) {
  int expected = 0;
  for (const char byte : text) {
    const int leading_ones = std::countl_one(static_cast<unsigned char>(byte));
    if ((leading_ones == 1) != (expected > 0) || leading_ones > 4) return false;
    expected = leading_ones > 1 ? leading_ones - 1 : std::max(0, expected - 1);
  }
  return expected == 0;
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
  std::string text = as_utf8(std::move(bytes));
  if (text.find('\0') != std::string::npos) throw error("it is not a text file");
  return text;
}

}  // namespace

std::string as_utf8(std::string bytes) {
  const bool big_endian = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0);
  if (big_endian || bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == 0))
    bytes = from_utf16(bytes, big_endian);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  if (bytes.find('\n') == std::string::npos) std::ranges::replace(bytes, '\r', '\n');
  if (is_utf8(bytes)) return bytes;
  std::string text;  // What is not UTF-8 is most likely Latin-1.
  for (const char byte : bytes) append_utf8(text, static_cast<unsigned char>(byte));
  return text;
}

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
