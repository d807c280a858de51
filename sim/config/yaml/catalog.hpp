#pragma once

#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/yaml/tree.hpp"

namespace stepsim {

/// A file of configs/ or scenarios/, compiled into the program.
struct BundledFile {
  std::string_view path;
  std::string_view text;
};

const std::vector<BundledFile>& bundled_files();

/// The one bundled file that is no entry.
inline constexpr std::string_view calibration_path = "configs/calibration.yaml";

struct CatalogEntry {
  std::string_view name;  ///< The file's, without its ending.
  std::string_view kind;  ///< Its folder in configs/, or "scenarios".
  BundledFile file;
  std::string_view architecture;  ///< The subfolder, if any. The devices in one share their kernel constants.
  std::shared_future<Tree> tree;  ///< Parsed when it is first needed, since a run uses only a few entries.

  /// The comment on its first line.
  [[nodiscard]] std::string_view description() const;
  [[nodiscard]] Tree parse() const { return tree.get(); }
};

const std::vector<CatalogEntry>& catalog();

/// The names of the entries of some kinds, which are separated by spaces. An empty list means all.
std::vector<std::string> catalog_names(std::string_view kinds = {});

}  // namespace stepsim
