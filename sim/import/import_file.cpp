#include "sim/import/import_file.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "sim/files/files.hpp"
#include "sim/files/gzip.hpp"

namespace stepsim {
namespace {

/// At most `most` bytes.
std::string unpacked(const std::filesystem::path& path, std::size_t most, const Position& place) {
  GzipReader file(path, {});
  std::string bytes;
  while (bytes.size() < most) {
    if (file.append_to(bytes, std::min(ImportFile::start_bytes, most - bytes.size()), place) == 0) break;
  }
  return bytes;
}

std::string whole(const std::filesystem::path& path, const Position& place) {
  std::string bytes = unpacked(path, ImportFile::largest_text + 1, place);
  if (bytes.size() > ImportFile::largest_text) {
    throw InputError(place, fmt::format("this is over the limit of {} MiB for text; cut out the part that matters",
                                        ImportFile::largest_text >> 20U));
  }
  return bytes;
}

std::string text_or_nothing(std::string bytes) {
  std::string text = as_utf8(std::move(bytes));
  return text.find('\0') == std::string::npos ? std::move(text) : std::string();
}

}  // namespace

ImportFile::ImportFile(const std::filesystem::path& path)
    : path_(path),
      source_(std::make_shared<const Source>(
          Source{path == "-" ? "standard input" : path.string(), path.parent_path().string()})) {
  std::error_code ignored;
  is_on_disk_ = path != "-" && std::filesystem::is_regular_file(path, ignored);
  if (is_on_disk_) {
    start_ = unpacked(path, start_bytes, position());
  } else {
    std::string bytes = whole(path, position());
    start_ = bytes.substr(0, start_bytes);
    text_ = text_or_nothing(std::move(bytes));
  }
}

ImportFile::ImportFile(const std::string& name, std::string bytes)
    : path_(name),
      source_(std::make_shared<const Source>(Source{name})),
      start_(bytes.substr(0, start_bytes)),
      text_(text_or_nothing(std::move(bytes))) {}

const std::string& ImportFile::text() const {
  if (!text_) text_ = text_or_nothing(start_).empty() ? std::string() : text_or_nothing(whole(path_, position()));
  return *text_;
}

void ImportFile::check_size(std::size_t most_mebibytes, std::string_view noun) const {
  if (text().size() > most_mebibytes << 20U)
    throw InputError(position(), fmt::format("this is over the limit of {} MiB for {}", most_mebibytes, noun));
}

void check_nesting(int depth) {
  constexpr int deepest = 32;
  if (depth > deepest) throw InputError({}, fmt::format("this is nested over {} deep", deepest));
}

}  // namespace stepsim
