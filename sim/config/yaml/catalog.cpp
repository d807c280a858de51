#include "sim/config/yaml/catalog.hpp"

#include "sim/core/names.hpp"

namespace stepsim {

std::string_view CatalogEntry::description() const {
  return file.text.starts_with('#') ? trimmed(file.text.substr(1, file.text.find('\n') - 1)) : std::string_view();
}

const std::vector<CatalogEntry>& catalog() {
  static const std::vector<CatalogEntry> entries = [] {
    std::vector<CatalogEntry> all;
    for (const BundledFile& file : bundled_files()) {
      if (file.path == calibration_path) continue;
      const std::vector<std::string_view> folders = split(file.path, '/');
      const auto parse = [file] { return parse_yaml(std::string(file.text), {std::string(file.path)}); };
      all.push_back({folders.back().substr(0, folders.back().rfind('.')),
                     folders[0] == "configs" ? folders[1] : folders[0], file, folders.size() > 3 ? folders[2] : "",
                     std::async(std::launch::deferred, parse)});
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
