#include "sim/config/yaml/catalog.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "sim/core/names.hpp"

namespace stepsim {

std::string_view CatalogEntry::description() const {
  return file.text.starts_with('#') ? trimmed(file.text.substr(1, file.text.find('\n') - 1)) : std::string_view();
}

Tree CatalogEntry::parse() const {
  // A study reads the same few entries thousands of times.
  static std::mutex mutex;
  static std::map<std::string_view, Tree> parsed;
  const std::scoped_lock lock(mutex);
  if (!parsed.contains(file.path)) parsed[file.path] = parse_yaml(std::string(file.text), {std::string(file.path)});
  return parsed[file.path];
}

const std::vector<CatalogEntry>& catalog() {
  static const std::vector<CatalogEntry> entries = [] {
    std::vector<CatalogEntry> all;
    for (const BundledFile& file : bundled_files()) {
      if (file.path == calibration_path) continue;
      const std::vector<std::string_view> folders = split(file.path, '/');
      all.push_back({folders.back().substr(0, folders.back().rfind('.')),
                     folders[0] == "configs" ? folders[1] : folders[0], file, folders.size() > 3 ? folders[2] : ""});
    }
    return all;
  }();
  return entries;
}

std::vector<std::string> catalog_names(std::string_view kinds) {
  const std::vector<std::string_view> wanted = split(kinds, ' ');
  std::vector<std::string> names;
  for (const CatalogEntry& entry : catalog()) {
    if (kinds.empty() || is_among(entry.kind, wanted)) names.emplace_back(entry.name);
  }
  return names;
}

}  // namespace stepsim
