#include "sim/commands/journal.hpp"

#include <array>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <dlfcn.h>
#include <fmt/format.h>

#include "sim/config/yaml/tree.hpp"
#include "sim/core/digest.hpp"
#include "sim/output/study_json.hpp"

namespace stepsim {
namespace {

namespace fs = std::filesystem;

void add_content(const fs::path& path, Digest& digest) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    std::set<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
      if (entry.is_regular_file(ignored)) files.insert(entry.path());
    }
    for (const fs::path& file : files) add_content(file, digest.add(std::string_view(file.native())));
  } else if (fs::is_regular_file(path, ignored)) {
    std::ifstream file(path, std::ios::binary);
    std::array<char, 1 << 16> block{};
    while (file.read(block.data(), block.size()).gcount() > 0)
      digest.add(std::string_view(block.data(), file.gcount()));
  }
}

/// The resolved text has all that `use` brings in, but only the paths of other files.
void add_named_files(const Tree& tree, bool names_files, Digest& digest) {
  if (names_files && tree.is(Tree::Kind::scalar)) add_content(tree.text, digest);
  for (const Tree& item : tree.items) add_named_files(item, names_files, digest);
  for (const Tree::Entry& entry : tree.entries) {
    const bool is_path = entry.name == "flows" || entry.name == "trace" || entry.name == "calibration";
    add_named_files(entry.value, is_path || (names_files && entry.name == "file"), digest);
  }
}

/// The program, or the Python module. The loader knows the program only by the name that it was called by.
fs::path own_binary() {
  Dl_info loaded{};
  const bool is_known = dladdr(reinterpret_cast<void*>(&own_binary), &loaded) != 0;
  return is_known && fs::path(loaded.dli_fname).is_absolute() ? loaded.dli_fname : "/proc/self/exe";
}

}  // namespace

std::uint64_t fingerprint_of(const Scenario& scenario, const std::string& calibration_file) {
  Digest digest;
  digest.add(std::string_view(STEPSIM_VERSION), std::string_view(scenario.resolved_text));
  std::error_code ignored;  // Where the system does not tell which build this is, the version must do.
  digest.add(fs::last_write_time(own_binary(), ignored).time_since_epoch().count());
  add_named_files(parse_yaml(scenario.resolved_text, {scenario.name}), false, digest);
  add_content(calibration_file, digest);
  return digest.value();
}

Journal::Journal(fs::path path) : path_(std::move(path)) {
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::uint64_t fingerprint = 0;
    std::uint64_t checksum = 0;
    std::string summary;
    std::getline(fields >> std::hex >> fingerprint >> checksum >> std::ws, summary);
    if (fields && checksum == digest_of(fingerprint, std::string_view(summary)))
      earlier_.emplace(fingerprint, summary_in(summary));
  }
}

std::optional<Summary> Journal::find(std::uint64_t fingerprint) const {
  const auto found = earlier_.find(fingerprint);
  return found == earlier_.end() ? std::nullopt : std::optional(found->second);
}

void Journal::add(std::uint64_t fingerprint, const std::string& brief_summary) {
  if (path_.empty()) return;
  const std::uint64_t checksum = digest_of(fingerprint, std::string_view(brief_summary));
  const std::scoped_lock lock(mutex_);
  if (!file_.is_open()) {
    file_.open(path_, std::ios::app);
    file_ << '\n';  // Ends any line that was cut short.
  }
  file_ << fmt::format("{:016x} {:016x} {}\n", fingerprint, checksum, brief_summary) << std::flush;
  if (!file_) {
    throw std::runtime_error(
        fmt::format("cannot write '{}'; make room on its disk, and the same command resumes", path_.string()));
  }
}

void Journal::discard() {
  file_.close();
  std::error_code ignored;
  fs::remove(path_, ignored);
}

}  // namespace stepsim
