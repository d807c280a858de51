#include "sim/import/import_file.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "sim/files/gzip.hpp"
#include "sim/files/text.hpp"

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

}  // namespace

ImportFile::ImportFile(const std::filesystem::path& path)
    : path_(path),
      source_(std::make_shared<const Source>(
          Source{path == "-" ? "standard input" : path.string(), path.parent_path().string()})) {
  std::error_code ignored;
  is_on_disk_ = path != "-" && std::filesystem::is_regular_file(path, ignored);
  bytes_ = unpacked(path, is_on_disk_ ? start_bytes : largest_text + 1, position());
}

ImportFile::ImportFile(const std::string& name, std::string bytes)
    : path_(name), source_(std::make_shared<const Source>(Source{name})), bytes_(std::move(bytes)) {}

const std::string& ImportFile::text() const {
  if (text_) return *text_;
  const std::string from_disk = is_on_disk_ ? unpacked(path_, largest_text + 1, position()) : "";
  const std::string& bytes = is_on_disk_ ? from_disk : bytes_;
  if (bytes.size() > largest_text) {
    throw InputError(position(),
                     "this is no trace, and over the limit of {} MiB for text; cut out the part that matters",
                     largest_text >> 20U);
  }
  return text_.emplace(as_utf8(bytes, position()));
}

void ImportFile::check_size(std::size_t most_mebibytes, std::string_view noun) const {
  if (text().size() > most_mebibytes << 20U)
    throw InputError(position(), "this is over the limit of {} MiB for {}", most_mebibytes, noun);
}

void check_nesting(int depth) {
  constexpr int deepest = 32;
  if (depth > deepest) throw InputError({}, "this is nested over {} deep", deepest);
}

}  // namespace stepsim
